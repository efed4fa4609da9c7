#pragma once

#include <vector>

#include "lib/record/level.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// Follows OpLine and NonSemantic.Shader.DebugInfo.100 through a function.
class SourceLines {
 public:
  explicit SourceLines(const Module& module);

  // Call it for every instruction, in order.
  void Visit(Instruction instruction);
  // Where the instruction visited last came from.
  SourceLine Current() const;

 private:
  const Module& module_;
  std::vector<Id> debug_info_;
  std::optional<Instruction> line_;  // The OpLine or DebugLine in force.
};

}  // namespace shaderlog::spirv
