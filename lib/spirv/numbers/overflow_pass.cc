// The check for wrap-around that reaches an index or an address.
//
// Shaders keep signed offsets in unsigned types, and some compilers keep every integer in one. So an unsigned
// value just below the top of its range counts as a small negative number.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>

#include "lib/spirv/numbers/faults.h"
#include "lib/spirv/numbers/integer.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace numbers {
namespace {

bool IsModular(spv::Op op) {
  return op == spv::OpIAdd || op == spv::OpISub || op == spv::OpIMul || op == spv::OpShiftLeftLogical;
}

bool IsRightShift(spv::Op op) { return op == spv::OpShiftRightLogical || op == spv::OpShiftRightArithmetic; }

// Whether it is a min, a max or a clamp of integers.
bool ChoosesAnInput(uint32_t glsl) {
  return glsl == GLSLstd450UMin || glsl == GLSLstd450UMax || glsl == GLSLstd450UClamp ||
         glsl == GLSLstd450SMin || glsl == GLSLstd450SMax || glsl == GLSLstd450SClamp;
}

// Hashes and random numbers use large odd constants with many bits set, which are unlikely as strides.
bool IsHashConstant(uint64_t constant, uint32_t bits) {
  const uint64_t magnitude = std::min(constant, (0 - constant) & LowBits(bits));
  return constant % 2 == 1 && magnitude >= 1U << 20 && std::popcount(constant) >= 8;
}

// Emits the value that the program probably means, as a float.
Id EmitMeant(Builder& code, const Integer& integer, bool is_signed) {
  if (is_signed) return integer.SignedFloat();
  return code.Value(spv::OpSelect, code.editor().Float(),
                    {integer.IsSmallNegative(), integer.SignedFloat(), integer.UnsignedFloat()});
}

// Emits the true result of an instruction, as a float. That is exact enough, since wrapping changes a result
// by the whole range of its type. It also works in 64 bits, where there is no wider integer.
Id EmitTrueResult(Builder& code, spv::Op op, std::span<const Integer> inputs, bool is_signed) {
  Editor& editor = code.editor();
  const Id a = EmitMeant(code, inputs[0], is_signed);
  if (!IsModular(op)) return a;
  if (op == spv::OpShiftLeftLogical) {
    const Id exponent = code.Uint(spv::OpIAdd, {inputs[1].AtMost(inputs[0].bits()), code.Constant(127)});
    const Id power = code.Uint(spv::OpShiftLeftLogical, {exponent, code.Constant(23)});
    return code.Value(spv::OpFMul, editor.Float(), {a, code.Value(spv::OpBitcast, editor.Float(), {power})});
  }
  const spv::Op in_floats = op == spv::OpIAdd ? spv::OpFAdd : op == spv::OpISub ? spv::OpFSub : spv::OpFMul;
  return code.Value(in_floats, editor.Float(), {a, EmitMeant(code, inputs[1], is_signed)});
}

Id EmitHasWrapped(Builder& code, spv::Op op, const Integer& result, std::span<const Integer> inputs,
                  bool is_signed) {
  Editor& editor = code.editor();
  const Id truth = EmitTrueResult(code, op, inputs, is_signed);
  const auto is_far = [&](Id value) {
    const Id error = code.Value(spv::OpFSub, editor.Float(), {truth, value});
    const Id distance =
        code.Value(spv::OpExtInst, editor.Float(), {editor.Import("GLSL.std.450"), GLSLstd450FAbs, error});
    return code.Bool(spv::OpFOrdGreaterThan, {distance, EmitPowerOfTwo(code, result.bits() - 1)});
  };
  const Id as_signed = is_far(result.SignedFloat());
  if (is_signed && IsModular(op)) return as_signed;
  const Id as_unsigned = is_far(result.UnsignedFloat());
  // A conversion's result may be cast to either signedness next.
  if (!IsModular(op)) return code.All(std::array{as_signed, as_unsigned});
  const Id has_negative = code.Any(std::array{inputs[0].IsSmallNegative(), inputs[1].IsSmallNegative()});
  return code.All(std::array{as_unsigned, code.Any(std::array{as_signed, code.Not(has_negative)})});
}

class OverflowRules : public FaultRules {
 public:
  explicit OverflowRules(const Module& module)
      : FaultRules(module, Check::kOverflow, Sink::kAddress, Findings::Unconfirmed::kDropped) {}

  bool MayFault(Instruction instruction) const override {
    const spv::Op op = instruction.op();
    if (IsModular(op)) return !IsHashStep(instruction) && !IsRemainder(instruction);
    // Narrowing what has been shifted right takes a field out of it.
    return (op == spv::OpUConvert || op == spv::OpSConvert) &&
           TypeOf(instruction[1]).bits < TypeOf(instruction[2]).bits &&
           !IsRightShift(ProducerOf(module(), instruction[2]).op());
  }

  std::vector<Fault> EmitFaults(Builder& code, Instruction instruction) const override {
    const spv::Op op = instruction.op();
    const std::vector<Integer> result = Integer::ComponentsOf(code, instruction[1]);
    const std::vector<Integer> a = Integer::ComponentsOf(code, instruction[2]);
    const std::vector<Integer> b = IsModular(op) ? Integer::ComponentsOf(code, instruction[3]) : a;
    Fault fault(code, names(), instruction, "wrapped around, and that reached an index or an address");
    fault.message.Text(" result=").Value(instruction[1]).Text(" a=").Value(instruction[2]);
    if (IsModular(op)) fault.message.Text(" b=").Value(instruction[3]);
    const bool is_signed =
        IsModular(op) ? TypeOf(instruction[1]).kind == ScalarKind::kSigned : op == spv::OpSConvert;
    for (size_t lane = 0; lane < std::min({result.size(), a.size(), b.size()}); ++lane)
      fault.are_found.push_back(
          EmitHasWrapped(code, op, result[lane], std::array{a[lane], b[lane]}, is_signed));
    return {fault};
  }

  // Masks, remainders and exclusive ors are missing here, since wrapping is deliberate where they follow.
  bool Passes(Instruction computation, size_t input) const override {
    switch (computation.op()) {
      case spv::OpIAdd:
      case spv::OpISub:
      case spv::OpIMul:
        return !IsHashStep(computation) && !IsRemainder(computation);
      case spv::OpShiftRightLogical:
      case spv::OpShiftRightArithmetic:
        return input == 0 && !IsFieldExtraction(computation);
      case spv::OpShiftLeftLogical:
        return input == 0;
      case spv::OpBitwiseAnd:
        return IsAlignmentMask(computation[input == 0 ? 3 : 2]);
      case spv::OpBitcast:  // An address that is kept in two words wraps in the low one.
        return TypeOf(computation[1]).components == TypeOf(computation[2]).components &&
               TypeOf(computation[1]).kind != ScalarKind::kFloat;
      case spv::OpSNegate:
      case spv::OpUDiv:
      case spv::OpSDiv:
      case spv::OpBitwiseOr:
      case spv::OpUConvert:
      case spv::OpSConvert:
      case spv::OpConvertUToPtr:
      case spv::OpConvertPtrToU:
        return true;
      default:
        return ChoosesAnInput(GlslInstructionOf(module(), computation));
    }
  }

  Taint EmitResultTaint(TaintBuilder& code, Instruction computation, std::vector<Taint> inputs,
                        size_t size) const override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Id input = InputsOf(computation)[i];
      if (IsClean(inputs[i]) || TypeOf(input).kind > ScalarKind::kSigned ||
          TypeOf(computation[1]).kind > ScalarKind::kSigned)
        continue;
      const std::vector<Id> are_harmless = EmitAreHarmless(code, computation, input);
      if (!are_harmless.empty()) inputs[i] = EmitCleanWhere(code, are_harmless, inputs[i]);
    }
    return TaintRules::EmitResultTaint(code, computation, std::move(inputs), size);
  }

 private:
  ArgumentType TypeOf(Id value) const { return ArgumentTypeOf(module(), module().TypeOf(value)); }

  bool IsHashStep(Instruction instruction) const {
    if (instruction.op() != spv::OpIAdd && instruction.op() != spv::OpIMul) return false;
    const uint32_t bits = TypeOf(instruction[1]).bits;
    return std::ranges::any_of(InputsOf(instruction), [&](Id input) {
      return std::ranges::any_of(ConstantComponentsOf(module(), input).value_or(std::vector<uint64_t>()),
                                 [&](uint64_t constant) { return IsHashConstant(constant, bits); });
    });
  }

  // Whether it is a - a / b * b, which is how Tint spells a % b.
  bool IsRemainder(Instruction instruction) const {
    if (instruction.op() != spv::OpISub) return false;
    const Instruction product = ProducerOf(module(), instruction[3]);
    return product.op() == spv::OpIMul && std::ranges::any_of(InputsOf(product), [&](Id factor) {
             const spv::Op op = ProducerOf(module(), factor).op();
             return op == spv::OpUDiv || op == spv::OpSDiv;
           });
  }

  // Whether it is x << m >> n, where n is at least m.
  bool IsFieldExtraction(Instruction right) const {
    const Instruction left = ProducerOf(module(), right[2]);
    if (left.op() != spv::OpShiftLeftLogical) return false;
    const auto m = ConstantComponentsOf(module(), left[3]);
    const auto n = ConstantComponentsOf(module(), right[3]);
    return !m || !n || *n >= *m;
  }

  // Whether a mask keeps the high bits, as ~15 and ~(size - 1) do.
  bool IsAlignmentMask(Id mask) const {
    const auto constant = ConstantComponentsOf(module(), mask);
    if (!constant) return ProducerOf(module(), mask).op() == spv::OpNot;
    const uint32_t bits = TypeOf(mask).bits;
    return std::ranges::all_of(*constant, [&](uint64_t lane) {
      return lane != LowBits(bits) && (lane | (lane - 1)) == LowBits(bits);
    });
  }

  bool ReadsAsSigned(Instruction computation) const {
    const spv::Op op = computation.op();
    const uint32_t glsl = GlslInstructionOf(module(), computation);
    return op == spv::OpSNegate || op == spv::OpSDiv || op == spv::OpSConvert ||
           op == spv::OpShiftRightArithmetic || glsl == GLSLstd450SMin || glsl == GLSLstd450SMax ||
           glsl == GLSLstd450SClamp ||
           (op == spv::OpBitcast && TypeOf(computation[1]).kind == ScalarKind::kSigned);
  }

  // Emits whether each component of the result is right, or is another input's, although this one has
  // wrapped. That holds for a negative number that is read as one, or that wraps back as in x - 1 + 2.
  std::vector<Id> EmitAreHarmless(Builder& code, Instruction computation, Id input) const {
    const bool chooses = ChoosesAnInput(GlslInstructionOf(module(), computation));
    const bool is_signed = ReadsAsSigned(computation);
    if (!chooses && !is_signed && !IsModular(computation.op())) return {};
    const std::vector<Integer> from = Integer::ComponentsOf(code, input);
    const std::vector<Integer> result = Integer::ComponentsOf(code, computation[1]);
    std::vector<Id> are_harmless;
    for (size_t lane = 0; lane < std::min(from.size(), result.size()); ++lane) {
      std::vector<Id> reasons;
      if (chooses) reasons.push_back(code.Not(result[lane].Is(from[lane])));
      if (is_signed) reasons.push_back(from[lane].IsSmallNegative());
      if (IsModular(computation.op()))
        reasons.push_back(
            code.All(std::array{from[lane].IsSmallNegative(), code.Not(result[lane].IsNegative())}));
      are_harmless.push_back(code.Any(reasons));
    }
    return are_harmless;
  }
};

}  // namespace
}  // namespace numbers

void CheckOverflow(Editor& editor, Logger& logger) {
  CheckFaults(editor, logger, numbers::OverflowRules(editor.module()));
}

}  // namespace shaderlog::spirv
