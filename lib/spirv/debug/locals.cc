#include "lib/spirv/debug/locals.h"

#include <algorithm>
#include <set>

#include "lib/spirv/debug/let_values.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

// Returns the type of a value, or of what it points to if that is the invocation's own memory. Other pointers
// may be out of bounds, and are never followed.
Id TypeBehind(const Module& module, Id id) {
  const Instruction type = module.TypeOf(id);
  const bool is_followed = type.op() == spv::OpTypePointer &&
                           (type[1] == spv::StorageClassFunction || type[1] == spv::StorageClassPrivate);
  return is_followed ? type[2] : type[0];
}

}  // namespace

Locals::Locals(const SourceMap& map, const MappedFunction& function, const DebugNames& names,
               TypeTable& types)
    : map_(map),
      module_(map.module()),
      function_(function),
      opaque_(types.Of(0)),
      debug_values_(map, function) {
  for (size_t at = 0; at < function.instructions.size(); ++at) {
    if (map.debug_set().OpOf(function.instructions[at])) continue;
    for (const Id pointer : PointersUsedBy(module_, function.instructions[at]))
      pointer_uses_[pointer].push_back(at);
  }
  AddDescribed(types);
  if (!locals_.empty()) return;
  AddNamed(names, types);
  AddLets(types);
}

void Locals::AddDescribed(TypeTable& types) {
  std::set<Id> scopes, source_functions;
  for (const Position& position : function_.positions) {
    if (position.scope != 0 && scopes.insert(position.scope).second)
      source_functions.insert(map_.ScopesAround(position.scope).back());
  }
  if (source_functions.empty()) return;
  for (const Instruction global : module_.part(Part::kGlobals)) {
    if (map_.debug_set().OpOf(global) != NonSemanticShaderDebugInfo100DebugLocalVariable || global[9] == 0 ||
        !source_functions.contains(map_.ScopesAround(global[9]).back()))
      continue;
    Variable variable{std::string(module_.String(global[4])),
                      global.operand_count() > 11 ? Variable::Kind::kParameter : Variable::Kind::kLocal,
                      &types.Of(global[5])};
    variable.debug_id = global[1];
    std::vector<size_t> uses;
    for (const DebugValues::Binding& binding : debug_values_.BindingsOf(global[1])) {
      uses.push_back(binding.at);
      if (binding.id == 0) continue;
      if (binding.is_in_memory) std::ranges::copy(pointer_uses_[binding.id], std::back_inserter(uses));
      // The code's own types are the surer ones.
      if (binding.indices.empty()) variable.type = &types.Of(TypeBehind(module_, binding.id));
    }
    std::ranges::sort(uses);
    Add(std::move(variable),
        {module_.String(module_.Definition(global[6])[4]), module_.Constant(global[7]).value_or(0),
         global[9]},
        std::move(uses));
  }
}

void Locals::AddNamed(const DebugNames& names, TypeTable& types) {
  for (size_t at = 1; at < function_.instructions.size(); ++at) {
    const Instruction instruction = function_.instructions[at];
    const std::optional<Id> id = ValueOf(module_, instruction);
    const std::string_view name = id ? names.Of(*id).value_or("") : "";
    if (name.empty() || IsTemporary(name, *id)) continue;
    const bool is_parameter = instruction.op() == spv::OpFunctionParameter;
    Add({std::string(name), is_parameter ? Variable::Kind::kParameter : Variable::Kind::kLocal,
         &types.Of(TypeBehind(module_, *id)), *id},
        {}, is_parameter || IsVariable(instruction.op()) ? pointer_uses_[*id] : std::vector{at});
  }
}

// Compilers name some variables of their own. glslang copies each argument to one.
bool Locals::IsTemporary(std::string_view name, Id id) {
  const auto is_call = [&](size_t use) { return function_.instructions[use].op() == spv::OpFunctionCall; };
  if (name == "param" || name == "arg") return std::ranges::any_of(pointer_uses_[id], is_call);
  return name == "indexable" || name == "loop_bound" || name.starts_with("tint_");
}

void Locals::AddLets(TypeTable& types) {
  std::map<const SourceOutline::Declaration*, Id> values = FindLetValues(map_, function_);
  for (const Local& named : locals_) values.erase(named.variable.declaration);
  for (const auto& [let, id] : values) {
    const size_t at = *function_.IndexOf(module_.Definition(id));
    Add({std::string(let->name), Variable::Kind::kLocal, &types.Of(module_.Definition(id)[0]), id},
        {function_.positions[at].file, static_cast<uint32_t>(let->scope.first)}, {at});
  }
}

void Locals::Add(Variable variable, Position declared, std::vector<size_t> uses) {
  const ControlFlow& flow = function_.flow;
  std::erase_if(uses, [&](size_t at) { return !flow.blocks()[flow.BlockOf(at)].is_reachable; });
  for (const size_t at : uses) {
    const Position& position = function_.positions[at];
    // The argument of an inlined call is bound on the caller's line.
    if (declared.line != 0 || position.line == 0 ||
        (declared.scope != 0 && variable.kind == Variable::Kind::kParameter))
      continue;
    declared.file = position.file;
    declared.line = position.line;
  }
  if (declared.line == 0 && declared.scope != 0) {
    const auto first = std::ranges::find_if(function_.positions, [&](const Position& position) {
      if (position.scope != declared.scope || position.line == 0) return false;
      const std::vector<Position> frames = map_.FramesOf(position);
      return frames.size() == 1 ||
             !map_.OutlineOf(frames[1].file).StatementAt(frames[1].line).Contains(position.line);
    });
    if (first != function_.positions.end()) declared.line = first->line;
  }
  const SourceOutline& outline = map_.OutlineOf(declared.file);
  const auto* declaration = outline.Find(variable.name, outline.StatementAt(declared.line).last);
  if (declaration != nullptr && !declaration->is_global) variable.declaration = declaration;
  variable.declared = declared;
  locals_.push_back({std::move(variable), std::move(uses)});
}

std::vector<Variable> Locals::All() const {
  std::vector<Variable> variables;
  std::ranges::transform(locals_, std::back_inserter(variables), &Local::variable);
  return variables;
}

std::vector<Variable> Locals::InScope(const ProgramPoint& point) const {
  std::map<std::string_view, std::vector<const Local*>> by_name;
  for (const Local& local : locals_) {
    if (IsInScope(local, point)) by_name[local.variable.name].push_back(&local);
  }
  for (const auto& declaration : map_.OutlineOf(point.position.file).declarations()) {
    if (!declaration.is_global && declaration.scope.Contains(point.position.line)) by_name[declaration.name];
  }
  std::vector<Variable> variables;
  for (const auto& [name, namesakes] : by_name)
    variables.push_back(namesakes.empty() ? Variable{std::string(name), Variable::Kind::kLocal, &opaque_}
                                          : Innermost(namesakes, point));
  return variables;
}

// The source text decides where the module has it. Compilers before glslang 14 give loops no scope.
bool Locals::IsInScope(const Local& local, const ProgramPoint& point) const {
  const Variable& variable = local.variable;
  const Position& here = point.position;
  // A variable of an inlined function may have been matched to its caller's declaration.
  if (variable.declared.scope != 0 && here.scope != 0 &&
      map_.ScopesAround(variable.declared.scope).back() != map_.ScopesAround(here.scope).back())
    return false;
  const SourceOutline::Declaration* declaration = map_.OutlineOf(here.file).Find(variable.name, here.line);
  if (variable.declaration != nullptr) return declaration == variable.declaration;
  if (declaration != nullptr && declaration->is_let) return false;

  if (variable.declared.scope != 0 &&
      std::ranges::count(map_.ScopesAround(here.scope), variable.declared.scope) == 0)
    return false;
  if (variable.kind == Variable::Kind::kParameter) return true;
  if (local.uses.empty()) return variable.declared.line <= here.line;
  // Its scope starts no later than the last block that comes ahead of all its uses.
  const ControlFlow& flow = function_.flow;
  size_t start = flow.BlockOf(local.uses.front());
  for (const size_t use : local.uses) start = flow.CommonDominator(start, flow.BlockOf(use));
  return local.uses.front() < point.before && flow.AlwaysPrecedes(flow.blocks()[start].label, point.before);
}

// The one that was declared last is innermost, unless its scope has ended. Only its uses can tell that.
Variable Locals::Innermost(std::vector<const Local*> namesakes, const ProgramPoint& point) const {
  const auto start_of = [&](const Local* local) {
    return local->uses.empty() || local->uses.front() >= point.before ? 0 : local->uses.front();
  };
  std::ranges::stable_sort(namesakes, std::greater(), start_of);
  const Local& last = *namesakes.front();
  if (namesakes.size() == 1 || last.uses.empty() || last.variable.declaration != nullptr ||
      last.variable.declared.scope != namesakes[1]->variable.declared.scope ||
      last.uses.back() >= point.before || function_.positions[last.uses.back()].line == point.position.line)
    return last.variable;
  for (const Local* outer : std::span(namesakes).subspan(1)) {
    const auto next_use = std::ranges::upper_bound(outer->uses, last.uses.back());
    if (next_use != outer->uses.end() && *next_use < point.before) return outer->variable;
  }
  return {last.variable.name, Variable::Kind::kLocal, last.variable.type};
}

}  // namespace shaderlog::spirv
