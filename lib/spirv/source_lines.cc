#include "lib/spirv/source_lines.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

namespace shaderlog::spirv {

SourceLines::SourceLines(const Module& module)
    : module_(module), debug_info_(module.Imports("NonSemantic.Shader.DebugInfo.100")) {}

void SourceLines::Visit(Instruction instruction) {
  const auto is_debug = [&](NonSemanticShaderDebugInfo100Instructions which) {
    return instruction.op() == spv::OpExtInst && std::ranges::count(debug_info_, instruction[2]) != 0 &&
           instruction[3] == which;
  };
  if (instruction.op() == spv::OpLine || is_debug(NonSemanticShaderDebugInfo100DebugLine)) {
    line_ = instruction;
  } else if (instruction.op() == spv::OpNoLine || instruction.op() == spv::OpFunction ||
             is_debug(NonSemanticShaderDebugInfo100DebugNoLine)) {
    // A line should also end with its block, but glslang doesn't repeat it for `if (x) printf();`.
    line_.reset();
  }
}

SourceLine SourceLines::Current() const {
  if (!line_) return {};
  const Instruction line = *line_;
  if (line.op() == spv::OpLine) return {std::string(module_.String(line[0])), line[1]};
  const Instruction source = module_.Definition(line[4]);
  return {std::string(module_.String(source[4])), module_.Constant(line[5]).value_or(0)};
}

}  // namespace shaderlog::spirv
