#include "lib/spirv/numbers/taint_rules.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "lib/spirv/types.h"

namespace shaderlog::spirv::numbers {
namespace {

// Whether a component of the result may depend on other components of an input of the same size.
bool MixesComponents(const Module& module, Instruction computation) {
  switch (GlslInstructionOf(module, computation)) {
    case GLSLstd450MatrixInverse:
    case GLSLstd450Cross:
    case GLSLstd450Normalize:
    case GLSLstd450FaceForward:
    case GLSLstd450Reflect:
    case GLSLstd450Refract:
      return true;
    default:
      return computation.op() == spv::OpTranspose ||
             (computation.op() >= spv::OpVectorTimesMatrix && computation.op() <= spv::OpOuterProduct);
  }
}

// Emits whether each component of an input gives the result whatever the other input is, and is clean.
std::vector<Id> EmitSettles(Builder& code, spv::Op op, Id input, const Taint& taint) {
  Editor& editor = code.editor();
  const auto count = static_cast<uint32_t>(taint.size());
  const Id booleans = editor.Vector(editor.Bool(), count);
  Id settles = input;
  if (op == spv::OpLogicalAnd) {
    settles = code.Value(spv::OpLogicalNot, booleans, {input});
  } else if (op != spv::OpLogicalOr) {
    settles = code.Value(spv::OpIEqual, booleans, {input, editor.Null(editor.module().Definition(input)[0])});
  }
  std::vector<Id> lanes = code.Components(settles, editor.Bool(), count);
  for (size_t i = 0; i < count; ++i) {
    if (taint[i] != kClean) lanes[i] = code.All(std::array{lanes[i], code.IsZero(taint[i])});
  }
  return lanes;
}

}  // namespace

Fault::Fault(Builder& code, const Names& names, Instruction instruction, std::string_view what)
    : headline(fmt::format("{} {}", names.OfOperation(instruction), what)), message(code, names) {
  message.Text(headline + ":");
}

Taint TaintRules::EmitResultTaint(Builder& code, Instruction computation, std::vector<Taint> inputs,
                                  size_t size) const {
  const spv::Op op = computation.op();
  if (MixesComponents(module_, computation)) return EmitResized(code, EmitUnion(code, inputs, 1), size);
  Taint result = EmitUnion(code, inputs, size);
  const bool may_settle =
      op == spv::OpLogicalAnd || op == spv::OpLogicalOr || op == spv::OpBitwiseAnd || op == spv::OpIMul;
  if (!may_settle || inputs.size() != 2 ||
      ArgumentTypeOf(module_, module_.Definition(computation[0])).kind == ScalarKind::kOpaque)
    return result;
  for (size_t i = 0; i < 2; ++i) {
    const Id input = InputsOf(computation)[i];
    if (IsClean(inputs[1 - i]) || module_.Constant(input).value_or(0) != 0) continue;
    result = EmitCleanWhere(code, EmitSettles(code, op, input, inputs[i]), result);
  }
  return result;
}

bool IsComputation(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  if (const uint32_t glsl = GlslInstructionOf(module, instruction); glsl != GLSLstd450Bad)
    return glsl != GLSLstd450Modf && glsl != GLSLstd450Frexp;  // These two write through a pointer.
  return (op >= spv::OpConvertFToU && op <= spv::OpFwidthCoarse && op != spv::OpGenericCastToPtrExplicit &&
          op != spv::OpSelect) ||
         op == spv::OpTranspose || op == spv::OpFmaKHR;
}

std::span<const Id> InputsOf(Instruction computation) {
  return computation.From(computation.op() == spv::OpExtInst ? 4 : 2);
}

uint32_t GlslInstructionOf(const Module& module, Instruction instruction) {
  const bool is_glsl =
      instruction.op() == spv::OpExtInst && module.Definition(instruction[2]).StringAt(1) == "GLSL.std.450";
  return is_glsl ? instruction[3] : uint32_t{GLSLstd450Bad};
}

Instruction ProducerOf(const Module& module, Id value) {
  constexpr int kMaxCasts = 4;  // Those of a malformed module may form a cycle.
  Instruction producer = module.Definition(value);
  for (int casts = 0; casts < kMaxCasts && producer.op() == spv::OpBitcast; ++casts)
    producer = module.Definition(producer[2]);
  return producer;
}

}  // namespace shaderlog::spirv::numbers
