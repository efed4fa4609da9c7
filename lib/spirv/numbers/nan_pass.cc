// The NaN check. It tests values by their bits, since a driver may assume that OpIsNan is false.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <set>

#include "lib/spirv/numbers/faults.h"
#include "lib/spirv/numbers/float_ranges.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace numbers {
namespace {

// Whether an operation can make an infinity from finite inputs, or a NaN from others. If it can, each
// component of its result depends either on the same component of the inputs, or on the whole inputs.
enum class Dependence : uint8_t { kHarmless, kByComponent, kWhole };

Dependence DependenceOfGlsl(uint32_t instruction) {
  switch (instruction) {
    case GLSLstd450Fract:
    case GLSLstd450Degrees:
    case GLSLstd450Sin:
    case GLSLstd450Cos:
    case GLSLstd450Tan:
    case GLSLstd450Asin:
    case GLSLstd450Acos:
    case GLSLstd450Sinh:
    case GLSLstd450Cosh:
    case GLSLstd450Tanh:
    case GLSLstd450Acosh:
    case GLSLstd450Atanh:
    case GLSLstd450Atan2:
    case GLSLstd450Pow:
    case GLSLstd450Exp:
    case GLSLstd450Log:
    case GLSLstd450Exp2:
    case GLSLstd450Log2:
    case GLSLstd450Sqrt:
    case GLSLstd450InverseSqrt:
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma:
    case GLSLstd450Ldexp:
    case GLSLstd450PackHalf2x16:
      return Dependence::kByComponent;
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse:
    case GLSLstd450Length:
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Normalize:
    case GLSLstd450Reflect:
    case GLSLstd450Refract:
      return Dependence::kWhole;
    default:
      return Dependence::kHarmless;
  }
}

// Returns the type of a scalar, or of the components of a vector or a cooperative matrix.
Instruction ScalarOf(const Module& module, Id value) {
  const Instruction type = module.TypeOf(value);
  return type.op() == spv::OpTypeFloat || type.op() == spv::OpTypeInt ? type : module.Definition(type[1]);
}

Dependence DependenceOf(const Module& module, Instruction instruction) {
  const auto bits_of = [&](Id value) { return ScalarOf(module, value)[1]; };
  switch (instruction.op()) {
    case spv::OpFAdd:
    case spv::OpFSub:
    case spv::OpFMul:
    case spv::OpFDiv:
    case spv::OpFRem:
    case spv::OpFMod:
    case spv::OpFmaKHR:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
    case spv::OpQuantizeToF16:
    case spv::OpGroupNonUniformFAdd:
    case spv::OpGroupNonUniformFMul:
    case spv::OpAtomicFAddEXT:
      return Dependence::kByComponent;
    case spv::OpFConvert:
      return bits_of(instruction[1]) <= bits_of(instruction[2]) ? Dependence::kByComponent
                                                                : Dependence::kHarmless;
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
      return bits_of(instruction[1]) < 32 ? Dependence::kByComponent : Dependence::kHarmless;
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
    case spv::OpOuterProduct:
    case spv::OpDot:
      return Dependence::kWhole;
    case spv::OpCooperativeMatrixMulAddKHR:
    case spv::OpCooperativeMatrixMulAddNV:
    case spv::OpCooperativeVectorMatrixMulNV:
    case spv::OpCooperativeVectorMatrixMulAddNV:
      return ScalarOf(module, instruction[1]).op() == spv::OpTypeFloat ? Dependence::kWhole
                                                                       : Dependence::kHarmless;
    default:
      return DependenceOfGlsl(GlslInstructionOf(module, instruction));
  }
}

// Whether an infinite input can give a proper result, as it does in 1 / x, min(x, y) and x < y.
bool MayAbsorb(const Module& module, Instruction computation) {
  switch (computation.op()) {
    case spv::OpFAdd:
    case spv::OpFSub:
    case spv::OpFMul:
    case spv::OpFmaKHR:
    case spv::OpFNegate:
    case spv::OpFConvert:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpDot:
    case spv::OpConvertFToS:
    case spv::OpConvertFToU:
    case spv::OpBitcast:
      return false;
    default:
      constexpr std::array<uint32_t, 6> kKeeping{GLSLstd450FAbs,         GLSLstd450Fma,
                                                 GLSLstd450PackHalf2x16, GLSLstd450UnpackDouble2x32,
                                                 GLSLstd450ModfStruct,   GLSLstd450FrexpStruct};
      return std::ranges::count(kKeeping, GlslInstructionOf(module, computation)) == 0;
  }
}

// Compilers that start from lowered code, as Zink does, spell pow(x, y) as exp2(y * log2(x)). Where x is 0,
// that passes through an infinity on its way to the right answer.
std::set<Id> LogarithmsOfPowers(const Module& module) {
  std::set<Id> logarithms;
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    if (GlslInstructionOf(module, instruction) != GLSLstd450Exp2) continue;
    const Instruction product = ProducerOf(module, instruction[4]);
    if (product.op() != spv::OpFMul) continue;
    for (const Id factor : product.From(2)) {
      const Instruction producer = ProducerOf(module, factor);
      if (GlslInstructionOf(module, producer) == GLSLstd450Log2) logarithms.insert(producer[1]);
    }
  }
  return logarithms;
}

// A magnitude is the bits of a 32-bit float's absolute value. As integers, finite ones are below that of
// infinity, and those of NaNs are above it.
constexpr uint32_t kInfiniteMagnitude = 0x7F800000;

Id EmitGlsl(Builder& code, GLSLstd450 function, Id a, Id b) {
  return code.Uint(spv::OpExtInst, {code.editor().Import("GLSL.std.450"), function, a, b});
}

Id EmitMagnitude(Builder& code, std::span<const Id> words) {
  const Id top = code.Uint(spv::OpBitwiseAnd, {words.back(), code.Constant(0x7FFFFFFF)});
  if (words.size() == 1) return top;
  // A double's magnitude only tells those three classes apart.
  const Id excess = code.Constant(0x7FF00000 - kInfiniteMagnitude);
  const Id sticky =
      code.Uint(spv::OpBitwiseOr, {top, EmitGlsl(code, GLSLstd450UMin, words[0], code.Constant(1))});
  return code.Uint(spv::OpISub, {EmitGlsl(code, GLSLstd450UMax, sticky, excess), excess});
}

// Adds a value to the message, and returns the magnitude of each of its floats.
std::vector<Id> AddAndMeasure(Builder& code, Message& message, std::string_view name, Id value) {
  const size_t first_type = message.types().size();
  size_t word = message.words().size();
  message.Text(fmt::format(" {}=", name)).Value(value);
  std::vector<Id> magnitudes;
  for (const ArgumentType type : std::span(message.types()).subspan(first_type)) {
    for (uint32_t component = 0; component < type.components; ++component) {
      const std::span words = std::span(message.words()).subspan(word, type.words_per_component());
      if (type.kind == ScalarKind::kFloat) magnitudes.push_back(EmitMagnitude(code, words));
      word += words.size();
    }
  }
  return magnitudes;
}

std::vector<Id> EmitComparisons(Builder& code, spv::Op op, std::vector<Id> magnitudes, uint32_t limit) {
  for (Id& magnitude : magnitudes) magnitude = code.Bool(op, {magnitude, code.Constant(limit)});
  return magnitudes;
}

// Emits whether each component of a result is infinite where its inputs are finite, or a NaN where they
// aren't.
std::vector<Id> EmitAreWorse(Builder& code, Dependence dependence, std::span<const Id> result,
                             std::span<const std::vector<Id>> inputs) {
  const auto is_by_lane = [&](const std::vector<Id>& input) {
    return dependence == Dependence::kByComponent && input.size() == result.size();
  };
  Id common = code.Constant(kInfiniteMagnitude - 1);
  for (const std::vector<Id>& input : inputs) {
    if (is_by_lane(input)) continue;
    for (const Id magnitude : input) common = EmitGlsl(code, GLSLstd450UMax, common, magnitude);
  }
  std::vector<Id> are_worse;
  for (size_t lane = 0; lane < result.size(); ++lane) {
    Id worst = common;
    for (const std::vector<Id>& input : inputs) {
      if (is_by_lane(input)) worst = EmitGlsl(code, GLSLstd450UMax, worst, input[lane]);
    }
    const Id made = EmitGlsl(code, GLSLstd450UMin, result[lane], code.Constant(kInfiniteMagnitude + 1));
    are_worse.push_back(code.Bool(spv::OpUGreaterThan, {made, worst}));
  }
  return are_worse;
}

// This goes by the inputs, since a driver that rounds towards zero makes the greatest finite half instead.
std::vector<Id> EmitOverflowHalves(Builder& code, std::vector<Id> magnitudes) {
  constexpr auto kLeastOverflowing = std::bit_cast<uint32_t>(65520.0F);
  for (Id& magnitude : magnitudes)
    magnitude = code.Uint(spv::OpISub, {magnitude, code.Constant(kLeastOverflowing)});
  return EmitComparisons(code, spv::OpULessThan, magnitudes, kInfiniteMagnitude - kLeastOverflowing);
}

bool ConvertsFloatToHalf(const Module& module, Instruction instruction) {
  const auto has_floats_of = [&](Id value, uint32_t bits) {
    const ArgumentType type = ArgumentTypeOf(module, module.TypeOf(value));
    return type.kind == ScalarKind::kFloat && type.bits == bits;
  };
  return instruction.op() == spv::OpFConvert && has_floats_of(instruction[1], 16) &&
         has_floats_of(instruction[2], 32);
}

bool IsSubgroupArithmetic(spv::Op op) {
  return op == spv::OpGroupNonUniformFAdd || op == spv::OpGroupNonUniformFMul;
}

// Whether they are one value, or two loads of one variable.
bool IsSameValue(Instruction a, Instruction b) {
  return a[1] == b[1] || (a.op() == spv::OpLoad && b.op() == spv::OpLoad && a[2] == b[2]);
}

// Returns the conditions that choose between constants, as the one in `uint(isnan(x))` does.
std::set<Id> ConditionsMadeNumbers(const Module& module) {
  const auto is_constant = [&](Id value) {
    const spv::Op op = module.Definition(value).op();
    return op == spv::OpConstant || op == spv::OpConstantComposite || op == spv::OpConstantNull;
  };
  std::set<Id> conditions;
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    if (instruction.op() == spv::OpSelect && is_constant(instruction[3]) && is_constant(instruction[4]))
      conditions.insert(instruction[2]);
  }
  return conditions;
}

class NanRules : public FaultRules {
 public:
  explicit NanRules(const Editor& editor)
      : FaultRules(editor.module(), Check::kNan, Sink::kAnyEffect, Findings::Unconfirmed::kInfo),
        logarithms_(LogarithmsOfPowers(editor.module())),
        numeric_conditions_(ConditionsMadeNumbers(editor.module())),
        ranges_(editor) {}

  bool MayFault(Instruction instruction) const override {
    return DependenceOf(module(), instruction) != Dependence::kHarmless && !ranges_.IsSafe(instruction);
  }

  // A shader that asks whether a value is a NaN gets a sound answer, or else goes on to use the value.
  // One that makes a number of the answer is reporting the NaN, not replacing it.
  bool Passes(Instruction computation, size_t /*input*/) const override {
    if (numeric_conditions_.contains(computation[1])) return true;
    switch (computation.op()) {
      case spv::OpIsNan:
      case spv::OpIsInf:
        return false;
      case spv::OpFOrdEqual:
      case spv::OpFUnordNotEqual:
        return !IsSameValue(module().Definition(computation[2]), module().Definition(computation[3]));
      default:
        return true;
    }
  }

  std::vector<Fault> EmitFaults(Builder& code, Instruction instruction) const override {
    constexpr std::array<std::string_view, 3> kInputNames{"a", "b", "c"};
    if (instruction.op() == spv::OpAtomicFAddEXT) Fail("an atomic sum");
    const std::span operands =
        IsSubgroupArithmetic(instruction.op()) ? instruction.From(4, 1).first(1) : InputsOf(instruction);
    if (operands.empty() || operands.size() > kInputNames.size() || !IsPlain(instruction[1]) ||
        !std::ranges::all_of(operands, [&](Id operand) { return IsPlain(operand); }))
      Fail("arithmetic on a type that it doesn't know");

    Fault fault(code, names(), instruction, "made a NaN or infinity");
    const std::vector<Id> result = AddAndMeasure(code, fault.message, "result", instruction[1]);
    std::vector<std::vector<Id>> inputs;
    for (const Id operand : operands)
      inputs.push_back(AddAndMeasure(code, fault.message, kInputNames[inputs.size()], operand));
    if (fault.message.words().size() >= Message::kMaxWords)  // It may have cut the last input off.
      inputs.back() = EmitMagnitudes(code, operands.back());

    if (GlslInstructionOf(module(), instruction) == GLSLstd450PackHalf2x16) {
      fault.are_found = {code.Any(EmitOverflowHalves(code, inputs[0]))};
    } else if (ConvertsFloatToHalf(module(), instruction)) {
      fault.are_found = EmitOverflowHalves(code, inputs[0]);
    } else {
      for (Id& input : inputs[0]) input = EmitEffectiveInput(code, instruction, input);
      fault.are_found = EmitAreWorse(code, DependenceOf(module(), instruction), result, inputs);
    }
    return {fault};
  }

  // An infinite input loses its taint where the result is finite. A NaN never does, since what max() or a
  // comparison makes of one differs between drivers.
  Taint EmitResultTaint(TaintBuilder& code, Instruction computation, std::vector<Taint> inputs,
                        size_t size) const override {
    Taint all = TaintRules::EmitResultTaint(code, computation, inputs, size);
    if (IsUnpacking(computation)) return EmitOwnTaint(code, computation[1], all);
    if (!MayAbsorb(module(), computation)) return all;
    bool has_floats = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (IsClean(inputs[i])) continue;
      const std::vector<Id> magnitudes = EmitMagnitudes(code, InputsOf(computation)[i]);
      if (magnitudes.size() != inputs[i].size()) continue;
      inputs[i] = EmitCleanWhere(code, EmitComparisons(code, spv::OpIEqual, magnitudes, kInfiniteMagnitude),
                                 inputs[i]);
      has_floats = true;
    }
    if (!has_floats) return all;
    const Taint kept = TaintRules::EmitResultTaint(code, computation, inputs, size);
    const std::vector<Id> are_finite = EmitAreFinite(code, computation[1]);
    return are_finite.size() == size ? EmitChoice(code, are_finite, kept, all) : kept;
  }

  Taint EmitOwnTaint(TaintBuilder& code, Id value, Taint shared) const override {
    const std::vector<Id> are_finite = EmitAreFinite(code, value);
    return are_finite.size() == shared.size() ? EmitCleanWhere(code, are_finite, shared) : shared;
  }

 private:
  bool ZeroHidesFloats() const override { return false; }
  bool IsPlain(Id value) const { return IsPlainData(module(), module().TypeOf(value)); }

  // Whether it makes a vector from one word.
  bool IsUnpacking(Instruction computation) const {
    return GlslInstructionOf(module(), computation) == GLSLstd450UnpackHalf2x16 ||
           (computation.op() == spv::OpBitcast && module().TypeOf(computation[1]).op() == spv::OpTypeVector &&
            module().TypeOf(computation[2]).op() != spv::OpTypeVector);
  }

  // Returns none unless the value is a scalar, a vector or a matrix of floats.
  std::vector<Id> EmitMagnitudes(Builder& code, Id value) const {
    const Instruction type = module().TypeOf(value);
    const Instruction column = type.op() == spv::OpTypeMatrix ? module().Definition(type[1]) : type;
    if (ArgumentTypeOf(module(), column).kind != ScalarKind::kFloat) return {};
    Message unused(code, names());
    return AddAndMeasure(code, unused, "", value);
  }

  std::vector<Id> EmitAreFinite(Builder& code, Id value) const {
    return EmitComparisons(code, spv::OpULessThan, EmitMagnitudes(code, value), kInfiniteMagnitude);
  }

  // Emits the magnitude to compare the result with, from that of the instruction's first input.
  Id EmitEffectiveInput(Builder& code, Instruction instruction, Id magnitude) const {
    if (IsSubgroupArithmetic(instruction.op())) {  // The greatest among the same lanes.
      return code.Value(spv::OpGroupNonUniformUMax, code.editor().Uint(),
                        {instruction[2], instruction[3], magnitude}, instruction.From(5));
    }
    if (!logarithms_.contains(instruction[1])) return magnitude;
    const Id is_zero = code.Not(code.HasAny(magnitude, kInfiniteMagnitude));  // Or it may be flushed to zero.
    return code.Uint(spv::OpSelect, {is_zero, code.Constant(kInfiniteMagnitude), magnitude});
  }

  std::set<Id> logarithms_;
  std::set<Id> numeric_conditions_;
  FloatRanges ranges_;
};

}  // namespace
}  // namespace numbers

void CheckNans(Editor& editor, Logger& logger) { CheckFaults(editor, logger, numbers::NanRules(editor)); }

}  // namespace shaderlog::spirv
