#include "lib/spirv/debug/debug_values.h"

#include <algorithm>

#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

using Binding = DebugValues::Binding;

bool Covers(const Binding& binding, std::span<const uint32_t> path) {
  return binding.indices.size() <= path.size() &&
         std::ranges::equal(binding.indices, path.first(binding.indices.size()));
}

// Whether an assignment to `member`, a field or a swizzle, may change the scalar at `path`.
bool MayChange(std::string_view member, const DataType& type, std::span<const uint32_t> path) {
  if (member.empty() || path.empty()) return true;
  if (type.kind == DataType::kStruct) return type.members[path[0]].name == member;
  constexpr std::array<std::string_view, 4> kLetters{"xrs", "ygt", "zbp", "waq"};
  return type.kind != DataType::kVector || path[0] >= kLetters.size() ||
         member.find_first_of(kLetters[path[0]]) != std::string_view::npos;
}

}  // namespace

DebugValues::DebugValues(const SourceMap& map, const MappedFunction& function)
    : map_(map),
      module_(map.module()),
      function_(function),
      undefined_(module_, UndefinedLanes::Paths::kAny) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const Instruction instruction : function.instructions) has_changed |= undefined_.Visit(instruction);
  }
  for (size_t at = 0; at < function.instructions.size(); ++at) {
    const Instruction instruction = function.instructions[at];
    const std::optional<uint32_t> op = map.debug_set().OpOf(instruction);
    if (op == NonSemanticShaderDebugInfo100DebugDeclare || op == NonSemanticShaderDebugInfo100DebugValue)
      bindings_[instruction[4]].push_back(Read(at));
  }
}

Binding DebugValues::Read(size_t at) const {
  const Instruction instruction = function_.instructions[at];
  const std::span<const Id> operations = module_.Definition(instruction[6]).From(4);
  const bool dereferences =
      operations.size() == 1 &&
      module_.Constant(module_.Definition(operations[0])[4]) == uint32_t{NonSemanticShaderDebugInfo100Deref};
  Binding binding{at, LineOf(at), instruction[5],
                  dereferences || instruction[3] == NonSemanticShaderDebugInfo100DebugDeclare};
  bool is_understood = operations.empty() || dereferences;
  for (const Id index : instruction.From(7)) {
    const std::optional<uint32_t> constant = module_.Constant(index);
    is_understood &= constant.has_value();
    if (is_understood) binding.indices.push_back(*constant);
  }
  const std::optional<Instruction> definition = module_.FindDefinition(binding.id);
  const bool has_value = definition && definition->op() != spv::OpUndef && ValueOf(module_, *definition) &&
                         !map_.debug_set().OpOf(*definition);
  // glslang 12 declares a `const` parameter by its value.
  if (has_value && !dereferences && definition->op() == spv::OpFunctionParameter &&
      !IsPointer(module_, binding.id))
    binding.is_in_memory = false;
  if (!is_understood || !has_value || (binding.is_in_memory && !IsPointer(module_, binding.id)))
    binding.id = 0;
  return binding;
}

// The DebugValue of a phi has no line. It takes the line on which the phi's paths part, such as that of `a =
// b && c`.
uint32_t DebugValues::LineOf(size_t at) const {
  const ControlFlow& flow = function_.flow;
  const std::vector<size_t>& predecessors = flow.blocks()[flow.BlockOf(at)].predecessors;
  if (function_.positions[at].line != 0 || predecessors.size() < 2) return function_.positions[at].line;
  size_t fork = predecessors.front();
  for (const size_t predecessor : predecessors) fork = flow.CommonDominator(fork, predecessor);
  const auto after = std::ranges::upper_bound(function_.code, flow.blocks()[fork].terminator);
  return after == function_.code.begin() ? 0 : function_.positions[*std::prev(after)].line;
}

std::span<const Binding> DebugValues::BindingsOf(Id debug_id) const {
  const auto found = bindings_.find(debug_id);
  return found == bindings_.end() ? std::span<const Binding>() : found->second;
}

std::optional<Location> DebugValues::Locate(const Variable& variable, std::span<const uint32_t> path,
                                            const ProgramPoint& point) const {
  const Binding* binding = FindInMemory(variable, path, point);
  if (binding == nullptr) {
    binding = FindReaching(variable.debug_id, path, point);
    if (binding == nullptr || !IsInFrame(variable, *binding, point) ||
        !IsCurrent(variable, *binding, path, point))
      return std::nullopt;
  }
  if (!IsDefinedAt(*binding, path, point)) return std::nullopt;
  const std::span<const uint32_t> rest = path.subspan(binding->indices.size());
  return Location{binding->id, binding->is_in_memory, {rest.begin(), rest.end()}};
}

// A function that is inlined twice has one DebugLocalVariable for both copies.
bool DebugValues::IsInFrame(const Variable& variable, const Binding& binding,
                            const ProgramPoint& point) const {
  if (point.position.inlined_at == 0) return true;
  const Position& position = function_.positions[binding.at];
  if (std::ranges::count(map_.FramesOf(position), point.position.inlined_at, &Position::inlined_at) != 0)
    return true;
  // Older optimizers bind a parameter in the caller's frame.
  const Position call = map_.FramesOf(point.position)[1];
  return variable.kind == Variable::Kind::kParameter && position.inlined_at == call.inlined_at &&
         position.line == call.line;
}

// Memory holds the variable for all of its frame, wherever the instruction that says so stands.
const Binding* DebugValues::FindInMemory(const Variable& variable, std::span<const uint32_t> path,
                                         const ProgramPoint& point) const {
  const Binding* found = nullptr;
  for (const Binding& binding : BindingsOf(variable.debug_id)) {
    if (!binding.is_in_memory || binding.id == 0 || !Covers(binding, path) ||
        !IsInFrame(variable, binding, point))
      continue;
    if (found == nullptr || binding.at < point.before) found = &binding;
  }
  return found;
}

// Searches backwards from the point. Every path must meet a binding, and they must all give one value. The
// result is the earliest of them.
const Binding* DebugValues::FindReaching(Id debug_id, std::span<const uint32_t> path,
                                         const ProgramPoint& point) const {
  const std::vector<ControlFlow::Block>& blocks = function_.flow.blocks();
  const std::span<const Binding> bindings = BindingsOf(debug_id);
  const Binding* found = nullptr;
  std::vector<bool> is_queued(blocks.size());
  std::vector<size_t> ends{point.before};
  while (!ends.empty()) {
    const ControlFlow::Block& block = blocks[function_.flow.BlockOf(ends.back())];
    const Binding* last = nullptr;
    for (auto next = std::ranges::lower_bound(bindings, block.label, {}, &Binding::at);
         next != bindings.end() && next->at < ends.back(); ++next) {
      if (Covers(*next, path)) last = &*next;
    }
    ends.pop_back();
    if (last != nullptr) {
      if (last->id == 0 || (found != nullptr && (found->id != last->id || found->indices != last->indices)))
        return nullptr;
      if (found == nullptr || last->at < found->at) found = last;
      continue;
    }
    if (block.predecessors.empty()) return nullptr;
    for (const size_t predecessor : block.predecessors) {
      if (!is_queued[predecessor]) ends.push_back(blocks[predecessor].terminator);
      is_queued[predecessor] = true;
    }
  }
  return found;
}

bool DebugValues::IsDefinedAt(const Binding& binding, std::span<const uint32_t> path,
                              const ProgramPoint& point) const {
  if (undefined_.Has(binding.id, path.size() > binding.indices.size() ? path.back() : 0)) return false;
  const std::optional<size_t> definition = function_.IndexOf(module_.Definition(binding.id));
  return definition ? function_.flow.AlwaysPrecedes(*definition, point.before) : module_.IsGlobal(binding.id);
}

bool DebugValues::IsCurrent(const Variable& variable, const Binding& binding, std::span<const uint32_t> path,
                            const ProgramPoint& point) const {
  const uint32_t here = point.position.line;
  if (variable.declaration == nullptr) return binding.line == here;

  // The value is no older than this line.
  uint64_t since = variable.declaration->scope.first;
  for (const Binding& earlier : BindingsOf(variable.debug_id)) {
    if (earlier.at <= binding.at && variable.declaration->scope.Contains(earlier.line)) since = earlier.line;
  }
  // An assignment further down has run too, if a loop has gone round since then.
  uint64_t until = here;
  for (const Interval& loop : map_.OutlineOf(point.position.file).loops()) {
    if (loop.Contains(here) && !loop.Contains(since)) until = std::max(until, loop.last);
  }
  return std::ranges::none_of(
      variable.declaration->assignments, [&](const SourceOutline::Assignment& assignment) {
        // A later change to another part builds on the value that lacks this one.
        const bool is_overwritten = assignment.statement.last < since && !assignment.is_partial;
        return assignment.statement.first <= until && !is_overwritten &&
               MayChange(assignment.member, *variable.type, path) && !IsKept(variable, assignment, point);
      });
}

// An optimizer that skips an assignment to a part may keep its DebugValue, with the value from before.
bool DebugValues::IsKept(const Variable& variable, const SourceOutline::Assignment& assignment,
                         const ProgramPoint& point) const {
  std::map<std::vector<uint32_t>, Id> values;
  size_t kept = 0;
  for (const Binding& binding : BindingsOf(variable.debug_id)) {
    const bool is_repeat = std::exchange(values[binding.indices], binding.id) == binding.id;
    const bool is_skipped = assignment.is_partial && is_repeat && binding.indices.empty();
    if (assignment.statement.Contains(binding.line) && !is_skipped && IsInFrame(variable, binding, point))
      ++kept;
  }
  // Where one line assigns the variable twice, there is no telling which DebugValue is left.
  const auto wanted = std::ranges::count(variable.declaration->assignments, assignment.statement,
                                         &SourceOutline::Assignment::statement);
  return kept >= static_cast<size_t>(wanted);
}

}  // namespace shaderlog::spirv
