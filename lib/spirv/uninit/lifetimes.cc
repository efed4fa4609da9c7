#include "lib/spirv/uninit/lifetimes.h"

#include <algorithm>

#include "lib/spirv/debug/source_map.h"

namespace shaderlog::spirv::uninit {
namespace {

// Returns the indices of the instructions that use each variable.
std::map<const Variable*, std::vector<size_t>> UsesIn(const Module& module, const Memory& memory,
                                                      const MappedFunction& function) {
  std::map<const Variable*, std::vector<size_t>> uses;
  for (size_t at = 0; at < function.instructions.size(); ++at) {
    for (const Access& access : AccessesOf(module, function.instructions[at])) {
      if (const Place* place = memory.PlaceOf(access.pointer)) uses[place->variable].push_back(at);
    }
  }
  return uses;
}

// Whether the innermost loop around a line has the declaration in its body.
bool IsInLoopAt(const SourceOutline& outline, uint32_t line, const SourceOutline::Declaration& declaration) {
  const Interval* innermost = nullptr;
  for (const Interval& loop : outline.loops()) {
    if (loop.Contains(line) && (innermost == nullptr || loop.first > innermost->first)) innermost = &loop;
  }
  return innermost != nullptr && (line == innermost->first || line == innermost->last) &&
         declaration.statement.first > innermost->first && declaration.statement.last < innermost->last;
}

std::optional<Instruction> StartOfRound(const SourceMap& map, const MappedFunction& function,
                                        std::string_view name, std::span<const size_t> uses) {
  const std::string_view file = function.positions[uses.front()].file;
  const SourceOutline& outline = map.OutlineOf(file);
  const auto declaration_at = [&](size_t use) {
    const Position& position = function.positions[use];
    return position.file == file ? outline.Find(name, position.line) : nullptr;
  };
  const SourceOutline::Declaration* declaration = declaration_at(uses.front());
  if (declaration == nullptr ||
      std::ranges::any_of(uses, [&](size_t use) { return declaration_at(use) != declaration; }))
    return std::nullopt;

  std::optional<Instruction> start;
  const std::vector<ControlFlow::Block>& blocks = function.flow.blocks();
  for (const ControlFlow::Block& header : blocks) {
    if (!header.continue_target || !header.merge) continue;
    const auto is_within = [&](size_t use) {
      return function.flow.AlwaysPrecedes(header.label, use) &&
             !function.flow.AlwaysPrecedes(blocks[*header.merge].label, use);
    };
    const Position& position = function.positions[header.tail];
    if (position.file == file && IsInLoopAt(outline, position.line, *declaration) &&
        std::ranges::all_of(uses, is_within))
      start = function.instructions[header.body];
  }
  return start;
}

}  // namespace

std::map<Id, Instruction> FindLoopVariables(const Module& module, const Memory& memory,
                                            std::span<const Variable* const> candidates) {
  std::map<Id, Instruction> starts;
  if (candidates.empty() || SourceText(module).files().empty()) return starts;
  const SourceMap map(module);
  const DebugNames names(module);
  for (const MappedFunction& function : map.functions()) {
    if (std::ranges::count(candidates, function.id(), &Variable::function) == 0) continue;
    for (const auto& [variable, uses] : UsesIn(module, memory, function)) {
      if (variable->function != function.id() || std::ranges::count(candidates, variable) == 0) continue;
      if (const auto start = StartOfRound(map, function, names.Of(variable->id).value_or(""), uses))
        starts.emplace(variable->id, *start);
    }
  }
  return starts;
}

}  // namespace shaderlog::spirv::uninit
