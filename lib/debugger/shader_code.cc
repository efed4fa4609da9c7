#include "lib/debugger/shader_code.h"

#include <algorithm>

#include "lib/spirv/printf_pass.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/types.h"

namespace shaderlog::debugger {
namespace {

using spirv::Instruction;
using spirv::MappedFunction;
using spirv::Variable;

bool IsAnnotation(spv::Op op) {
  return op == spv::OpLine || op == spv::OpNoLine || op == spv::OpSelectionMerge || op == spv::OpLoopMerge;
}

// Returns the value that the trace pass has recorded for an instruction, or 0.
Id RecordedValueOf(const spirv::Module& module, Instruction instruction) {
  const std::optional<Id> value = TracedValueOf(module, instruction);
  return value && IsPlainData(module, module.TypeOf(*value)) ? *value : 0;
}

}  // namespace

ShaderCode::ShaderCode(std::vector<uint32_t> words, const Definitions& definitions, ShaderId shader)
    : definitions_(definitions),
      shader_(definitions.shader(shader)),
      words_(std::move(words)),
      module_(words_),
      map_(module_),
      names_(module_),
      variables_(map_, FindEntryPoint(module_, shader_.entry, shader_.stage)),
      has_lines_(std::ranges::any_of(
          variables_.functions(), [](const MappedFunction* function) { return !function->code.empty(); })) {
  std::vector<std::span<const Instruction>> bodies;
  for (const MappedFunction* function : variables_.functions()) {
    AddFunction(*function);
    AddVariables(*function);
    bodies.push_back(function->instructions);
  }
  for (const Variable& global : variables_.globals()) variables_by_id_.emplace(global.id, &global);

  first_constant_ = static_cast<CodeIndex>(instructions_.size());
  const MappedFunction& entry = variables_.entry_function();
  for (const Instruction constant : TracedConstantsOf(module_, bodies))
    instructions_.push_back(Describe(constant, entry, entry.flow.blocks().front().label));
  TieSites();
}

void ShaderCode::AddFunction(const MappedFunction& function) {
  const size_t first = instructions_.size();
  for (size_t at = 0; at < function.instructions.size(); ++at)
    instructions_.push_back(Describe(function.instructions[at], function, at));
  for (const std::vector<size_t>& code : {function.code, function.bare_terminators}) {
    for (const size_t at : code)
      instructions_[first + at].is_code = instructions_[first + at].has_effect = true;
  }
}

CodeInstruction ShaderCode::Describe(Instruction instruction, const MappedFunction& function, size_t at) {
  const auto index = static_cast<CodeIndex>(instructions_.size());
  CodeInstruction code{instruction, &function, at};
  for (spirv::Position position : map_.FramesOf(function.positions[at])) {
    uint32_t statement = has_lines_ ? 0 : index + 1;
    if (position.line != 0) {
      position.line = static_cast<uint32_t>(map_.OutlineOf(position.file).StatementAt(position.line).first);
      statement =
          statements_.try_emplace({position.file, position.line}, statements_.size() + 1).first->second;
    }
    // The inliner passes arguments within the callee's scope, but on the caller's line.
    if (code.frames.size() == 1 && has_lines_ && code.frames.back().statement == statement)
      code.frames.clear();
    code.frames.push_back({position, statement});
  }
  if (IsAnnotation(instruction.op()) || map_.debug_set().OpOf(instruction)) return code;

  code.has_effect = true;
  code.is_printf = IsPrintf(module_, instruction);
  code.accesses = AccessesOf(module_, instruction);
  const std::optional<Id> value = ValueOf(module_, instruction);
  if (value && module_.TypeOf(*value).op() != spv::OpTypeVoid) code.result = *value;
  code.is_pointer = code.result != 0 && IsPointer(module_, code.result);
  const Id defined = instruction.op() == spv::OpLabel      ? instruction[0]
                     : instruction.op() == spv::OpFunction ? instruction[1]
                                                           : code.result;
  if (defined != 0) definitions_by_id_[defined] = index;
  return code;
}

void ShaderCode::AddVariables(const MappedFunction& function) {
  const spirv::Locals& locals = variables_.LocalsOf(function);
  const CodeIndex first = definitions_by_id_.at(function.id());
  for (Variable& local : locals.All()) {
    const Variable& variable = locals_.emplace_back(std::move(local));
    if (variable.id != 0) variables_by_id_.emplace(variable.id, &variable);
    for (const spirv::DebugValues::Binding& binding : locals.debug_values().BindingsOf(variable.debug_id)) {
      if (binding.id == 0) continue;
      // A value that is copied to other variables keeps the name that its own line gives it.
      const std::optional<size_t> made = function.IndexOf(module_.Definition(binding.id));
      if (made && binding.indices.empty() &&
          (binding.is_in_memory || function.positions[*made].line == function.positions[binding.at].line))
        variables_by_id_.emplace(binding.id, &variable);
      if (!binding.is_in_memory)
        bindings_[first + static_cast<CodeIndex>(binding.at)] = {&variable, binding.id, binding.indices};
    }
  }
}

// The pass declares its sites in the module's order.
void ShaderCode::TieSites() {
  CodeIndex last = 0;
  const Site* previous = nullptr;
  for (const auto& site : definitions_.sites()) {
    const Step* step = site->step();
    if (step == nullptr || site->shader != shader_.id) continue;
    const bool continues =
        previous != nullptr && step->id != 0 && !step->block && step->id == previous->step()->id;
    const CodeIndex index = FindStep(*step, last);
    steps_[site->id] = {index, site->format.words(), continues};
    previous = &*site;
    CodeInstruction& code = instructions_[index];
    const bool is_at_entry = code.op() == spv::OpFunctionParameter || index >= first_constant_;
    if (!is_at_entry) last = index;
    if (continues) continue;

    code.site = &*site;
    code.is_code |= !has_lines_ && !is_at_entry && !step->block;
    code.recorded = step->type.empty() ? 0 : RecordedValueOf(module_, code.instruction);
    if (code.recorded == 0) continue;
    uint32_t index_words = 0;
    for (const Id id : TracedIndicesOf(module_, code.instruction))
      index_words += ArgumentTypeOf(module_, module_.TypeOf(id)).words();
    code.value_words = site->format.words() - std::min(index_words, site->format.words());
  }
  for (CodeInstruction& code : instructions_) code.is_code |= !has_lines_ && code.op() == spv::OpFunctionCall;
}

// A step with no result, such as a store, is the next instruction of its kind.
CodeIndex ShaderCode::FindStep(const Step& step, CodeIndex after) const {
  if (const std::optional<CodeIndex> index = Find(step.id)) return *index;
  for (CodeIndex next = after + 1; step.id == 0 && next < first_constant_; ++next) {
    const CodeInstruction& code = instructions_[next];
    if (code.op() == spv::OpLabel) break;
    if (spirv::OpName(code.op()) == step.op &&
        (step.type.empty() || RecordedValueOf(module_, code.instruction) != 0))
      return next;
  }
  Fail("its trace has '{}', which its module lacks", step.instruction);
}

std::optional<CodeIndex> ShaderCode::Find(Id id) const {
  const auto found = definitions_by_id_.find(id);
  return found == definitions_by_id_.end() ? std::nullopt : std::optional(found->second);
}

const ShaderCode::StepSite* ShaderCode::StepOf(SiteId site) const {
  const auto found = steps_.find(site);
  return found == steps_.end() ? nullptr : &found->second;
}

uint32_t ShaderCode::StatementOf(std::string_view file, uint64_t line) const {
  const auto found = statements_.find({file, line});
  return found == statements_.end() ? 0 : found->second;
}

std::string ShaderCode::Disassemble(CodeIndex index) const {
  const CodeInstruction& code = instructions_[index];
  if (code.op() == spv::OpLabel) return fmt::format("%{} = OpLabel", code.instruction[0]);
  if (code.op() == spv::OpFunction) return fmt::format("{} = OpFunction", names_.Of(code.instruction[1]));
  const Binding* binding = BindingAt(index);
  return binding == nullptr
             ? names_.OfInstruction(code.instruction)
             : fmt::format("DebugValue {} {}", binding->variable->name, names_.Of(binding->value));
}

std::string ShaderCode::FunctionName(CodeIndex index, size_t frame) const {
  const CodeInstruction& code = instructions_[index];
  const Id scope = code.frames[frame].position.scope;
  if (scope != 0) {
    const Instruction function = module_.Definition(map_.ScopesAround(scope).back());
    if (map_.debug_set().OpOf(function) == NonSemanticShaderDebugInfo100DebugFunction) {
      const std::string_view name = module_.String(function[4]);
      return std::string(name.substr(0, name.find('(')));
    }
  }
  return code.function == &variables_.entry_function() ? shader_.entry : names_.Of(code.function->id());
}

const spirv::SourceText::Lines& ShaderCode::TextOf(std::string_view file) const {
  static const spirv::SourceText::Lines no_lines;
  const auto found = map_.text().files().find(std::string(file));
  return found == map_.text().files().end() ? no_lines : found->second;
}

std::vector<Variable> ShaderCode::AllVariables() const {
  std::vector<Variable> all(locals_.begin(), locals_.end());
  std::ranges::copy(variables_.globals(), std::back_inserter(all));
  return all;
}

spirv::ProgramPoint ShaderCode::PointAt(CodeIndex index, size_t frame, bool is_after) const {
  const CodeInstruction& code = instructions_[index];
  const spirv::ControlFlow& flow = code.function->flow;
  const bool is_last = code.at >= flow.blocks()[flow.BlockOf(code.at)].terminator;
  return {code.function, is_after && !is_last ? code.at + 1 : code.at, code.frames[frame].position};
}

const std::vector<Variable>& ShaderCode::InScope(CodeIndex index, size_t frame, bool is_after) const {
  const std::tuple key{index, frame, is_after};
  if (const auto found = scopes_.find(key); found != scopes_.end()) return found->second;
  const spirv::ProgramPoint point = PointAt(index, frame, is_after);
  return scopes_[key] = is_after ? variables_.InScope(point) : FindInScope(point);
}

// The reader of debug information gives the scope once the line has run. Until then, a name that the line
// declares still means what it did before.
std::vector<Variable> ShaderCode::FindInScope(const spirv::ProgramPoint& point) const {
  std::vector<Variable> scope;
  for (Variable& variable : variables_.InScope(point)) {
    if (!IsDeclaredAhead(variable, point)) {
      scope.push_back(std::move(variable));
      continue;
    }
    spirv::ProgramPoint earlier = point;
    earlier.position.line = 0;
    for (const auto& outer : map_.OutlineOf(point.position.file).declarations()) {
      if (outer.name == variable.name && outer.scope.first < point.position.line &&
          outer.scope.Contains(point.position.line))
        earlier.position.line = static_cast<uint32_t>(outer.scope.first);
    }
    if (earlier.position.line == 0) continue;
    std::ranges::copy_if(variables_.InScope(earlier), std::back_inserter(scope),
                         [&](const Variable& outer) { return outer.name == variable.name; });
  }
  std::ranges::stable_sort(scope, std::greater(), &Variable::is_local);
  return scope;
}

bool ShaderCode::IsDeclaredAhead(const Variable& variable, const spirv::ProgramPoint& point) const {
  if (variable.kind != Variable::Kind::kLocal || point.position.line == 0) return false;
  const auto* declaration = map_.OutlineOf(point.position.file).Find(variable.name, point.position.line);
  if (declaration == nullptr || declaration->statement.first != point.position.line) return false;
  const CodeIndex first = definitions_by_id_.at(point.function->id());
  const auto is_it = [&](const Variable* other) {
    return other != nullptr && other->declaration == declaration;
  };
  // It has a value once some code of the statement has set it, as on the second visit to the head of a loop.
  for (size_t at = 0; at < point.before; ++at) {
    const CodeInstruction& code = instructions_[first + at];
    const spirv::Position& position = code.frames.front().position;
    if (!code.is_code || position.line != point.position.line ||
        position.inlined_at != point.position.inlined_at)
      continue;
    const Binding* binding = BindingAt(first + static_cast<CodeIndex>(at));
    if (is_it(binding != nullptr ? binding->variable : VariableOf(code.result)) ||
        (code.op() == spv::OpStore && is_it(VariableOf(code.instruction[0]))))
      return false;
  }
  // Its code may be gone, or hoisted, though the loop has started.
  const auto starts_here = [&](const Interval& loop) { return loop.first == declaration->statement.first; };
  return variable.id != 0 || variable.debug_id != 0 ||
         std::ranges::none_of(map_.OutlineOf(point.position.file).loops(), starts_here);
}

const Variable* ShaderCode::VariableOf(Id id, std::span<const uint32_t> path) const {
  for (auto [next, end] = variables_by_id_.equal_range(id); next != end; ++next) {
    const Variable& variable = *next->second;
    if (!variable.member || (!path.empty() && path.front() == *variable.member)) return &variable;
  }
  return nullptr;
}

const ShaderCode::Binding* ShaderCode::BindingAt(CodeIndex index) const {
  const auto found = bindings_.find(index);
  return found == bindings_.end() ? nullptr : &found->second;
}

const spirv::DataType& ShaderCode::TypeOf(Id value) const {
  return variables_.types().Of(module_.Definition(value)[0]);
}

const std::vector<spirv::ValuePart>& ShaderCode::PartsOf(Id value) const {
  const Instruction type = module_.TypeOf(value);
  const auto [entry, is_new] = parts_.try_emplace(type[0]);
  if (is_new) entry->second = spirv::PartsOf(module_, type);
  return entry->second;
}

}  // namespace shaderlog::debugger
