#include "lib/spirv/debug/source_map.h"

#include <algorithm>
#include <set>

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxNesting = 64;  // A malformed module's scopes and calls may form a cycle.

std::vector<size_t> FindBareTerminators(const MappedFunction& function,
                                        const std::vector<bool>& is_carried_over) {
  std::set<std::pair<std::string_view, uint32_t>> lines_with_code;
  for (const size_t at : function.code)
    lines_with_code.emplace(function.positions[at].file, function.positions[at].line);
  std::vector<size_t> terminators;
  for (const ControlFlow::Block& block : function.flow.blocks()) {
    const Position& position = function.positions[block.terminator];
    if (block.is_reachable && position.line != 0 && !is_carried_over[block.terminator] &&
        !lines_with_code.contains({position.file, position.line}))
      terminators.push_back(block.terminator);
  }
  return terminators;
}

}  // namespace

std::optional<size_t> MappedFunction::IndexOf(Instruction instruction) const {
  const auto address = [](Instruction of) { return of.words().data(); };
  const auto found = std::ranges::lower_bound(instructions, address(instruction), {}, address);
  if (found == instructions.end() || address(*found) != address(instruction)) return std::nullopt;
  return found - instructions.begin();
}

SourceMap::SourceMap(const Module& module) : module_(module), debug_set_(module), text_(module) {
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    if (instruction.op() != spv::OpFunction) continue;
    MappedFunction function = Map(module.Function(instruction[1]));
    if (!function.flow.blocks().empty()) functions_.push_back(std::move(function));
  }
}

MappedFunction SourceMap::Map(std::span<const Instruction> instructions) const {
  MappedFunction function{instructions, {}, ControlFlow(module_, instructions)};
  SourceLines lines(module_);
  Position scope;
  bool has_debug_lines = false;
  std::vector<bool> is_carried_over;
  const bool is_from_naga = module_.Compiler() == "naga";
  for (const Instruction instruction : instructions) {
    // naga starts each loop with a counter of its own, under the loop's line.
    if (is_from_naga && instruction.op() == spv::OpLoopMerge) lines.Forget();
    lines.Visit(instruction);
    const std::optional<uint32_t> op = debug_set_.OpOf(instruction);
    has_debug_lines |= op == NonSemanticShaderDebugInfo100DebugLine;
    if (op == NonSemanticShaderDebugInfo100DebugNoScope || instruction.op() == spv::OpLabel) scope = {};
    if (op == NonSemanticShaderDebugInfo100DebugScope)
      scope = {.scope = instruction[4], .inlined_at = instruction.operand_count() > 5 ? instruction[5] : 0};
    Position& position = function.positions.emplace_back(scope);
    is_carried_over.push_back(lines.is_carried_over());
    // With DebugLine, code that has no line in its own block is the optimizer's.
    if (has_debug_lines && lines.is_carried_over()) continue;
    position.file = lines.file();
    position.line = lines.line();
  }
  for (const ControlFlow::Block& block : function.flow.blocks()) {
    for (size_t at = block.body; block.is_reachable && at < block.tail; ++at) {
      if (function.positions[at].line != 0 && IsCode(instructions[at])) function.code.push_back(at);
    }
  }
  function.bare_terminators = FindBareTerminators(function, is_carried_over);
  return function;
}

std::vector<const MappedFunction*> SourceMap::FunctionsOf(EntryPoint entry) const {
  std::set<Id> ids;
  for (const std::span<const Instruction> function : ReachableFunctions(module_, entry))
    ids.insert(function.front()[1]);
  std::vector<const MappedFunction*> reachable;
  for (const MappedFunction& function : functions_) {
    if (ids.contains(function.id())) reachable.push_back(&function);
  }
  return reachable;
}

const SourceOutline& SourceMap::OutlineOf(std::string_view file) const {
  static const SourceOutline empty{SourceText::Lines()};
  if (const auto made = outlines_.find(file); made != outlines_.end()) return made->second;
  const auto text = text_.files().find(std::string(file));
  return text == text_.files().end() ? empty : outlines_.try_emplace(text->first, text->second).first->second;
}

std::vector<Position> SourceMap::FramesOf(const Position& position) const {
  std::vector<Position> frames{position};
  while (frames.back().inlined_at != 0 && frames.size() < kMaxNesting) {
    const Instruction call = module_.Definition(frames.back().inlined_at);
    frames.push_back({FileOfScope(call[5]), module_.Constant(call[4]).value_or(0), call[5],
                      call.operand_count() > 6 ? call[6] : 0});
  }
  return frames;
}

std::string_view SourceMap::FileOfScope(Id scope) const {
  const Instruction definition = module_.Definition(scope);
  const bool is_function = debug_set_.OpOf(definition) == NonSemanticShaderDebugInfo100DebugFunction;
  return module_.String(module_.Definition(definition[is_function ? 6 : 4])[4]);
}

std::vector<Id> SourceMap::ScopesAround(Id scope) const {
  std::vector<Id> scopes;
  while (scope != 0 && scopes.size() < kMaxNesting) {
    scopes.push_back(scope);
    const Instruction definition = module_.Definition(scope);
    const std::optional<uint32_t> op = debug_set_.OpOf(definition);
    scope = op == NonSemanticShaderDebugInfo100DebugLexicalBlock                ? definition[7]
            : op == NonSemanticShaderDebugInfo100DebugLexicalBlockDiscriminator ? definition[6]
                                                                                : 0;
  }
  return scopes;
}

bool SourceMap::IsCode(Instruction instruction) const {
  // A plain DebugValue is all that the optimizer leaves of an assignment such as `a = b`.
  if (const std::optional<uint32_t> op = debug_set_.OpOf(instruction))
    return op == NonSemanticShaderDebugInfo100DebugValue &&
           module_.Definition(instruction[6]).From(4).empty();
  return instruction.op() != spv::OpLine && instruction.op() != spv::OpNoLine &&
         instruction.op() != spv::OpUndef;
}

}  // namespace shaderlog::spirv
