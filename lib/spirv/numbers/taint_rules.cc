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

// One input has no bearing on the result where another, the guard, is 0 or 1.
struct Masking {
  size_t input = 0;
  size_t guard = 0;
  bool at_one = false;
};

std::vector<Masking> MaskingsOf(const Module& module, Instruction computation, bool with_floats) {
  const spv::Op op = computation.op();
  const uint32_t glsl = GlslInstructionOf(module, computation);
  if (op == spv::OpLogicalOr) return {{0, 1, true}, {1, 0, true}};
  if (with_floats && glsl == GLSLstd450FMix) return {{0, 2, true}, {1, 2}};
  const bool multiplies_floats =
      op == spv::OpFMul || op == spv::OpVectorTimesScalar || op == spv::OpFmaKHR || glsl == GLSLstd450Fma;
  if (op == spv::OpLogicalAnd || op == spv::OpBitwiseAnd || op == spv::OpIMul ||
      (with_floats && multiplies_floats))
    return {{0, 1}, {1, 0}};
  return {};
}

// Emits whether each component of a guard has that value, and is clean.
std::vector<Id> EmitAreMasking(Builder& code, Id guard, bool at_one, const Taint& taint) {
  Editor& editor = code.editor();
  const Instruction type = editor.module().TypeOf(guard);
  const Instruction scalar = type.op() == spv::OpTypeVector ? editor.module().Definition(type[1]) : type;
  std::vector<Id> lanes = code.Components(guard, scalar[0], static_cast<uint32_t>(taint.size()));
  for (size_t i = 0; i < lanes.size(); ++i) {
    if (scalar.op() == spv::OpTypeBool) {
      if (!at_one) lanes[i] = code.Not(lanes[i]);
    } else {
      const Id wanted =
          at_one ? code.Value(spv::OpConvertUToF, scalar[0], {code.Constant(1)}) : editor.Null(scalar[0]);
      lanes[i] =
          code.Bool(scalar.op() == spv::OpTypeInt ? spv::OpIEqual : spv::OpFOrdEqual, {lanes[i], wanted});
    }
    if (taint[i] != kClean) lanes[i] = code.All(std::array{lanes[i], code.IsZero(taint[i])});
  }
  return lanes;
}

}  // namespace

Taint TaintRules::EmitResultTaint(TaintBuilder& code, Instruction computation, std::vector<Taint> inputs,
                                  size_t size) const {
  if (MixesComponents(module_, computation)) return EmitResized(code, EmitUnion(code, inputs, 1), size);
  if (ArgumentTypeOf(module_, module_.Definition(computation[0])).kind == ScalarKind::kOpaque)
    return EmitUnion(code, inputs, size);
  std::vector<Taint> masked = inputs;
  for (const auto [input, guard, at_one] : MaskingsOf(module_, computation, ZeroHidesFloats())) {
    if (std::max(input, guard) >= inputs.size() || IsClean(inputs[input])) continue;
    const Id value = InputsOf(computation)[guard];
    if (module_.Constant(value).value_or(0) != 0) continue;
    const std::vector<Id> are_masking = EmitAreMasking(code, value, at_one, inputs[guard]);
    masked[input] = EmitCleanWhere(code, are_masking, EmitResized(code, inputs[input], size));
  }
  return EmitUnion(code, masked, size);
}

}  // namespace shaderlog::spirv::numbers
