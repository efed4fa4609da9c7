#include "lib/debugger/operations.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "lib/debugger/value.h"

namespace shaderlog::debugger {
namespace {

using spirv::Instruction;

bool IsArithmetic(spv::Op op) {
  return (op >= spv::OpConvertFToU && op <= spv::OpBitCount && op != spv::OpGenericCastToPtrExplicit) ||
         op == spv::OpTranspose || op == spv::OpFmaKHR || (op >= spv::OpSDot && op <= spv::OpSUDotAccSat);
}

// Returns the number of a GLSL.std.450 instruction, or 0 for any other.
uint32_t GlslOpOf(const spirv::Module& module, Instruction instruction) {
  const bool is_glsl =
      instruction.op() == spv::OpExtInst && module.Definition(instruction[2]).StringAt(1) == "GLSL.std.450";
  return is_glsl ? instruction[3] : 0;
}

bool MixesComponents(spv::Op op, uint32_t glsl) {
  return (op >= spv::OpVectorTimesMatrix && op <= spv::OpDot) || op == spv::OpTranspose ||
         glsl == GLSLstd450MatrixInverse || (glsl >= GLSLstd450Length && glsl <= GLSLstd450Refract);
}

bool Chooses(uint32_t glsl) {
  return (glsl >= GLSLstd450FMin && glsl <= GLSLstd450SClamp) ||
         (glsl >= GLSLstd450NMin && glsl <= GLSLstd450NClamp);
}

}  // namespace

std::optional<std::vector<Source>> InputsOf(const Replay& replay, const Source& result) {
  const ShaderCode& code = replay.code();
  const Instruction instruction = replay.InstructionAt(result.number).instruction;
  const uint32_t glsl = GlslOpOf(code.module(), instruction);
  if (glsl == 0 && !IsArithmetic(instruction.op())) return std::nullopt;
  std::span<const Id> operands = instruction.From(glsl == 0 ? 2 : 4);
  // A literal may follow the operands of an integer dot product.
  if (instruction.op() >= spv::OpSDot)
    operands = operands.first(std::min<size_t>(operands.size(), instruction.op() <= spv::OpSUDot ? 2 : 3));

  std::vector<Source> inputs;
  const spirv::DataType& type = code.TypeOf(instruction[1]);
  for (const Id operand : operands) {
    if (IsPointer(code.module(), operand)) continue;
    const Value value = Value::OfId(replay, "", operand, result.number);
    if (value.type().kind == type.kind && value.type().length == type.length &&
        !MixesComponents(instruction.op(), glsl)) {
      inputs.push_back(SourceOfId(replay, operand, result.path, result.number));
    } else {
      std::ranges::transform(value.Scalars(), std::back_inserter(inputs), &Value::Locate);
    }
  }
  if (!Chooses(glsl)) return inputs;
  const std::optional<Scalar> chosen = Read(replay, result).scalar;
  const auto match = std::ranges::find_if(inputs, [&](const Source& input) {
    const std::optional<Scalar> scalar = Read(replay, input).scalar;
    return scalar && chosen && scalar->AsUnsigned() == chosen->AsUnsigned();
  });
  return match == inputs.end() ? inputs : std::vector{*match};
}

std::string DescribeOutsideResult(const Replay& replay, Moment event) {
  const CodeInstruction& code = replay.InstructionAt(event);
  if (replay.events()[event].instruction >= replay.code().first_constant())
    return "a specialization constant";
  const std::string name = replay.code().names().OfOperation(code.instruction);
  if (name.starts_with("OpImage")) return fmt::format("read from an image by {}", name);
  if (name.starts_with("OpGroup") || name.starts_with("OpSubgroup") ||
      (code.op() >= spv::OpDPdx && code.op() <= spv::OpFwidthCoarse))
    return fmt::format("{} made it from several lanes", name);
  return fmt::format("the result of {}", name);
}

}  // namespace shaderlog::debugger
