#pragma once

#include <string>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

// Returns a name such as "OpIAdd", or "Op5000" for an opcode that is newer than our headers.
std::string OpName(spv::Op op);

// Names the parts of a module for messages. Every name is short, and depends only on the module.
class Names {
 public:
  explicit Names(const Module& module);

  // Returns the id's debug name, else its binding, else its constant value, else a number such as "%12".
  std::string Of(Id id) const;
  std::string OfMember(Id type, uint32_t member) const;
  // Returns "u32", "f32x4", "f32x4x3" for a matrix of three columns, "u32[8]", or a struct's name.
  std::string OfType(Instruction type) const;
  // Names the first `links` links of a path, as in "lights[%40].colour".
  std::string OfPath(const PointerPath& path, size_t links) const;
  // Returns the name of the opcode, or of the GLSL.std.450 instruction.
  std::string OfOperation(Instruction instruction) const;
  // Returns text such as "%28 = OpIAdd %26 1". Only the common opcodes have their operands listed.
  std::string OfInstruction(Instruction instruction) const;

 private:
  std::vector<std::string> OperandsOf(Instruction instruction) const;

  const Module& module_;
  std::vector<Id> glsl_;
  DebugNames debug_names_;
};

}  // namespace shaderlog::spirv
