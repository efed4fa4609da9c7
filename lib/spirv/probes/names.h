#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

// "OpIAdd", or "Op5000" for one that is newer than our headers.
std::string OpName(spv::Op op);

// What to call the parts of a module in a message. Every name is short, and none depends on the run.
class Names {
 public:
  explicit Names(const Module& module);

  // Its debug name, or a constant's value, or "%12".
  std::string Of(Id id) const;
  std::string OfMember(Id type, uint32_t member) const;
  // "u32", "f32x4", "f32x4x3" for three columns, "u32[8]", or a struct's name.
  std::string OfType(Instruction type) const;
  // As far as that many turns: "lights[%40].colour".
  std::string OfPath(const PointerPath& path, size_t turns) const;
  // Its opcode, or its name within GLSL.std.450.
  std::string OfOperation(Instruction instruction) const;
  // "%28 = OpIAdd %26 1", with the operands of the common opcodes.
  std::string OfInstruction(Instruction instruction) const;

 private:
  std::vector<std::string> OperandsOf(Instruction instruction) const;

  const Module& module_;
  std::vector<Id> glsl_;
  std::unordered_map<Id, std::string> names_;
  std::map<std::pair<Id, uint32_t>, std::string> member_names_;
};

}  // namespace shaderlog::spirv
