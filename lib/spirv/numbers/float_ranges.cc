#include "lib/spirv/numbers/float_ranges.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/probes/operations.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv::numbers {
namespace {

// Bounds are computed without rounding, so these leave a wide margin to the limits of a 32-bit float.
constexpr double kHugeFloat = 0x1p100;  // Adding as much to the greatest float rounds back to it.
constexpr double kTinyFloat = 0x1p-100;

}  // namespace

FloatRanges::FloatRanges(const Editor& editor) : module_(editor.module()) {
  try {
    for (const std::span<const Instruction> function : editor.functions()) {
      for (const Instruction instruction : function) {
        for (const Access& access : AccessesOf(module_, instruction)) {
          if (!access.IsRead()) ++writes_[PointerPath(module_, access.pointer).root];
        }
      }
    }
    for (const Instruction global : module_.part(Part::kGlobals)) Visit(global);
    for (const std::span<const Instruction> function : editor.functions()) {
      for (const Instruction instruction : function) Visit(instruction);
    }
  } catch (const Error&) {
    ranges_.clear();  // A malformed module proves nothing.
  }
}

void FloatRanges::Visit(Instruction instruction) {
  if (instruction.op() == spv::OpStore) {
    const Instruction variable = module_.Definition(instruction[0]);
    const bool is_local = variable.op() == spv::OpVariable && variable[2] == spv::StorageClassFunction;
    if (is_local && variable.operand_count() == 3 && writes_[instruction[0]] == 1)
      ranges_[instruction[0]] = Of(instruction[1]);
  } else if (const std::optional<Chain> chain = ChainOf(instruction)) {
    if (chain->base_type == 0) ranges_[instruction[1]] = Of(chain->base);
  } else if (ValueOf(module_, instruction) && IsWide(instruction[1])) {
    Range range = OfResult(instruction);
    if (!(range.low >= -kHugeFloat)) range.low = Range().low;
    if (!(range.high <= kHugeFloat)) range.high = Range().high;
    range = {std::min(range.low, kHugeFloat), std::max(range.high, -kHugeFloat)};
    ranges_[instruction[1]] = range;
  }
}

// Whether it is a float or a vector that a driver must compute in 32 bits or more.
bool FloatRanges::IsWide(Id value) const {
  const ArgumentType type = ArgumentTypeOf(module_, module_.TypeOf(value));
  return type.kind == ScalarKind::kFloat && type.bits >= 32 &&
         !module_.Decoration(value, spv::DecorationRelaxedPrecision);
}

FloatRanges::Range FloatRanges::Of(Id value) const {
  const auto found = ranges_.find(value);
  return found == ranges_.end() ? Range() : found->second;
}

FloatRanges::Range FloatRanges::OfAll(std::span<const Id> values) const {
  Range all = Of(values.front());
  for (const Id value : values) all = {std::min(all.low, Of(value).low), std::max(all.high, Of(value).high)};
  return all;
}

FloatRanges::Range FloatRanges::OfProduct(Id a, Id b) const {
  const bool is_positive = a == b || (Of(a).low >= 0 && Of(b).low >= 0);
  const double greatest = Of(a).Greatest() * Of(b).Greatest();
  return {is_positive ? 0 : -greatest, greatest};
}

FloatRanges::Range FloatRanges::OfResult(Instruction instruction) const {
  const auto operand = [&](size_t at) { return Of(instruction[2 + at]); };
  switch (instruction.op()) {
    case spv::OpConstant: {
      const double value = instruction.operand_count() == 3
                               ? std::bit_cast<float>(instruction[2])
                               : std::bit_cast<double>(uint64_t{instruction[3]} << 32 | instruction[2]);
      return std::isnan(value) ? Range() : Range{value, value};
    }
    case spv::OpConstantNull:
      return {0, 0};
    case spv::OpConstantComposite:
    case spv::OpCompositeConstruct:
      return OfAll(instruction.From(2, 1));
    case spv::OpVectorShuffle:
      return OfAll(instruction.From(2, 2).first(2));
    case spv::OpSelect:
      return OfAll(instruction.From(3, 2));
    case spv::OpLoad:
    case spv::OpCompositeExtract:
      return operand(0);
    case spv::OpConvertSToF:
    case spv::OpConvertUToF: {
      const double limit = std::ldexp(1.0, ArgumentTypeOf(module_, module_.TypeOf(instruction[2])).bits);
      return {instruction.op() == spv::OpConvertUToF ? 0 : -limit, limit};
    }
    case spv::OpFNegate:
      return {-operand(0).high, -operand(0).low};
    // Where terms cancel, an input's rounding error may be all that is left. So only a sum's sign is kept.
    case spv::OpFAdd:
    case spv::OpFSub: {
      const double greatest = operand(0).Greatest() + operand(1).Greatest();
      if (instruction.op() == spv::OpFSub || operand(0).low < 0 || operand(1).low < 0)
        return {-greatest, greatest};
      return {operand(0).low + operand(1).low, greatest};
    }
    case spv::OpFMul:
    case spv::OpVectorTimesScalar:
      return OfProduct(instruction[2], instruction[3]);
    case spv::OpDot: {
      const Range term = OfProduct(instruction[2], instruction[3]);
      const uint32_t terms = ArgumentTypeOf(module_, module_.TypeOf(instruction[2])).components;
      return {term.low * terms, term.high * terms};
    }
    case spv::OpFDiv: {
      if (operand(1).Least() < kTinyFloat) return {};
      const double greatest = operand(0).Greatest() / operand(1).Least();
      return {operand(0).low >= 0 && operand(1).low > 0 ? 0 : -greatest, greatest};
    }
    default:
      return OfGlsl(instruction);
  }
}

FloatRanges::Range FloatRanges::OfGlsl(Instruction instruction) const {
  const auto operand = [&](size_t at) { return Of(instruction[4 + at]); };
  switch (GlslInstructionOf(module_, instruction)) {
    case GLSLstd450FAbs:
      return {operand(0).Least(), operand(0).Greatest()};
    // If one input is a NaN, these may give the other. So only a constant bounds the result.
    case GLSLstd450FMax:
    case GLSLstd450NMax:
      if (!module_.IsGlobal(instruction[5])) return OfAll(instruction.From(4));
      return {operand(1).low, std::max(operand(0).high, operand(1).high)};
    case GLSLstd450FMin:
    case GLSLstd450NMin:
      if (!module_.IsGlobal(instruction[5])) return OfAll(instruction.From(4));
      return {std::min(operand(0).low, operand(1).low), operand(1).high};
    case GLSLstd450FClamp:
    case GLSLstd450NClamp:
      if (!module_.IsGlobal(instruction[5]) || !module_.IsGlobal(instruction[6])) return {};
      return OfAll(instruction.From(5));
    case GLSLstd450Fract:
    case GLSLstd450Step:
    case GLSLstd450UnpackUnorm2x16:
    case GLSLstd450UnpackUnorm4x8:
      return {0, 1};
    case GLSLstd450FSign:
    case GLSLstd450UnpackSnorm2x16:
    case GLSLstd450UnpackSnorm4x8:
      return {-1, 1};
    case GLSLstd450Floor:
    case GLSLstd450Ceil:
    case GLSLstd450Trunc:
    case GLSLstd450Round:
    case GLSLstd450RoundEven:
      return {operand(0).low >= 0 ? 0 : operand(0).low - 1, operand(0).Greatest() + 1};
    case GLSLstd450Sqrt:
      return {0, std::sqrt(operand(0).Greatest())};
    case GLSLstd450Exp:
    case GLSLstd450Exp2:
      return {0, std::exp(std::max(operand(0).high, 0.0))};
    case GLSLstd450Length:
    case GLSLstd450Distance:
      return {.low = 0};
    default:
      return {};
  }
}

bool FloatRanges::IsSafe(Instruction computation) const {
  if (!IsComputation(module_, computation) || !IsWide(computation[1])) return false;
  const std::span inputs = InputsOf(computation);
  if (inputs.empty()) return false;
  const Range a = Of(inputs.front()), b = Of(inputs.back());
  const auto is_finite = [](const Range& range) { return range.Greatest() <= kHugeFloat; };
  // It may be a NaN or an infinity itself, but it passes only that on.
  const auto shrinks = [](const Range& factor) {
    return factor.Least() >= kTinyFloat && factor.Greatest() <= 1;
  };
  switch (computation.op()) {
    case spv::OpFAdd:
    case spv::OpFSub:
      return is_finite(a) || is_finite(b);
    case spv::OpFMul:
    case spv::OpVectorTimesScalar:
      return shrinks(a) || shrinks(b) || is_finite(Of(computation[1]));
    case spv::OpDot:
      return is_finite(Of(computation[1]));
    case spv::OpFDiv:
      return (is_finite(b) && b.Least() >= 1) || is_finite(Of(computation[1]));
    case spv::OpFMod:
    case spv::OpFRem:
      return is_finite(a) && is_finite(b) && b.Least() >= 1;
    default:
      break;
  }
  switch (GlslInstructionOf(module_, computation)) {
    case GLSLstd450Sqrt:
      return a.low >= 0;
    case GLSLstd450InverseSqrt:
    case GLSLstd450Log:
    case GLSLstd450Log2:
      return a.low >= kTinyFloat;
    case GLSLstd450Exp:
    case GLSLstd450Exp2:
      return is_finite(a) && is_finite(Of(computation[1]));
    case GLSLstd450Fract:
      return is_finite(a);
    default:
      return false;
  }
}

}  // namespace shaderlog::spirv::numbers
