#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/debug/source_outline.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// A place in the source. Each part is empty or 0 if the module doesn't say.
struct Position {
  std::string_view file;
  uint32_t line = 0;
  Id scope = 0;  // A DebugFunction or a DebugLexicalBlock.
  Id inlined_at =
      0;  // The DebugInlinedAt of the call that was inlined here. It tells copies of a function apart.
};

// One function of the module, with the position of each instruction.
struct MappedFunction {
  std::span<const Instruction> instructions;
  std::vector<Position> positions;
  ControlFlow flow;
  // The indices of the reachable instructions that have a line and carry out a part of its statement, in
  // order. Phis, variables and terminators aren't among them.
  std::vector<size_t> code;
  // The terminators that are statements with a line to themselves, as `break;` and `return;` are. Any other
  // has the line of whatever came before it.
  std::vector<size_t> bare_terminators;

  Id id() const { return instructions.front()[1]; }
  // Returns the index of one of its instructions, or nothing for any other.
  std::optional<size_t> IndexOf(Instruction instruction) const;
};

// A moment in a function: just ahead of one instruction, as seen from one frame of the source.
struct ProgramPoint {
  const MappedFunction* function = nullptr;
  size_t before = 0;
  Position position;
};

// Maps a module's code to its source. The module must outlive it.
class SourceMap {
 public:
  explicit SourceMap(const Module& module);
  SourceMap(const SourceMap&) = delete;

  const Module& module() const { return module_; }
  const DebugInfoSet& debug_set() const { return debug_set_; }
  const SourceText& text() const { return text_; }
  // Those that have a body, in the module's order.
  const std::vector<MappedFunction>& functions() const { return functions_; }
  // Those that the entry point can reach.
  std::vector<const MappedFunction*> FunctionsOf(EntryPoint entry) const;
  // It is empty if the module lacks the file's text.
  const SourceOutline& OutlineOf(std::string_view file) const;

  // Returns the position, followed by those of the calls that it was inlined through, innermost first.
  std::vector<Position> FramesOf(const Position& position) const;
  // Returns the scope, followed by those around it. The last is its DebugFunction.
  std::vector<Id> ScopesAround(Id scope) const;

 private:
  MappedFunction Map(std::span<const Instruction> instructions) const;
  bool IsCode(Instruction instruction) const;
  std::string_view FileOfScope(Id scope) const;

  const Module& module_;
  DebugInfoSet debug_set_;
  SourceText text_;
  std::vector<MappedFunction> functions_;
  mutable std::map<std::string_view, SourceOutline> outlines_;  // Made on first use.
};

}  // namespace shaderlog::spirv
