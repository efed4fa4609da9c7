// The check for integer results that SPIR-V or Vulkan leaves undefined. It tests only the inputs, since a
// driver may fold away a test of such a result.
#include <algorithm>
#include <functional>

#include "lib/spirv/numbers/faults.h"
#include "lib/spirv/numbers/integer.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace numbers {
namespace {

enum class Undefined : uint8_t { kByZero, kQuotient, kNegativeRemainder, kShift, kBitField, kConversion };

constexpr EnumNames<Undefined, 6> kUndefinedTexts{
    {"divided by zero", "divided the least integer by -1",
     "has a negative operand, which is undefined without maintenance8", "shifted by the width or more",
     "has a bit field past the width", "got a float that doesn't fit its integer"}};

bool IsShift(spv::Op op) { return op >= spv::OpShiftRightLogical && op <= spv::OpShiftLeftLogical; }

// Emits whether a float, given as one word or two, lies outside an integer type once it is truncated.
Id EmitIsUnfit(Builder& code, std::span<const Id> words, uint32_t bits, bool is_signed) {
  const bool is_double = words.size() == 2;
  const uint32_t mantissa = is_double ? 52 : 23;
  const auto power_of_two = [&](uint32_t exponent) {
    return uint64_t{(is_double ? 1023 : 127) + exponent} << mantissa;
  };
  // These are the bits of the least magnitudes that don't fit. Those of infinities and NaNs are greater
  // still.
  const uint32_t value_bits = is_signed ? bits - 1 : bits;
  const uint64_t positive = power_of_two(value_bits);
  const uint64_t negative =
      is_signed ? positive + (uint64_t{1} << (mantissa - std::min(mantissa, value_bits))) : power_of_two(0);

  const Id is_negative = code.HasAny(words.back(), 1U << 31);
  const auto limit_from = [&](uint32_t bit) {
    return code.Uint(spv::OpSelect, {is_negative, code.Constant(static_cast<uint32_t>(negative >> bit)),
                                     code.Constant(static_cast<uint32_t>(positive >> bit))});
  };
  const Id top = code.Uint(spv::OpBitwiseAnd, {words.back(), code.Constant(0x7FFFFFFF)});
  if (!is_double) return code.Bool(spv::OpUGreaterThanEqual, {top, limit_from(0)});
  const Id top_limit = limit_from(32);
  return code.Bool(spv::OpSelect, {code.Bool(spv::OpIEqual, {top, top_limit}),
                                   code.Bool(spv::OpUGreaterThanEqual, {words[0], limit_from(0)}),
                                   code.Bool(spv::OpUGreaterThan, {top, top_limit})});
}

class IntegerRules : public FaultRules {
 public:
  IntegerRules(const Module& module, const Target& target)
      : FaultRules(module, Check::kIntegers, Sink::kAnyEffect, Findings::Unconfirmed::kDropped),
        signed_remainders_(target.signed_remainders) {}

  bool MayFault(Instruction instruction) const override { return !KindsOf(instruction).empty(); }

  std::vector<Fault> EmitFaults(Builder& code, Instruction instruction) const override {
    if (TypeOf(instruction[1]).kind == ScalarKind::kOpaque) Fail("arithmetic on a type that it doesn't know");
    const std::span inputs = InputsOf(instruction);
    std::vector<Fault> faults;
    for (const Undefined kind : KindsOf(instruction)) {
      Fault& fault = faults.emplace_back(code, names(), instruction, kUndefinedTexts[kind]);
      if (kind == Undefined::kConversion) {
        fault.message.Text(" a=").Value(instruction[2]);
        fault.are_found = EmitAreUnfit(code, instruction);
      } else if (kind == Undefined::kBitField) {
        fault.message.Text(" offset=").Value(inputs.last(2)[0]).Text(" count=").Value(inputs.back());
        fault.are_found.assign(TypeOf(instruction[1]).components, EmitIsPastWidth(code, instruction));
      } else {
        fault.message.Text(" a=").Value(inputs[0]).Text(" b=").Value(inputs[1]);
        const std::vector<Integer> a = Integer::ComponentsOf(code, inputs[0]);
        const std::vector<Integer> b = Integer::ComponentsOf(code, inputs[1]);
        for (size_t lane = 0; lane < std::min(a.size(), b.size()); ++lane)
          fault.are_found.push_back(EmitIsUndefined(code, kind, a[lane], b[lane]));
      }
    }
    return faults;
  }

  // A rotation by 0 is x | x >> 32. That is x whether a device wraps the amount or shifts every bit out.
  Taint EmitResultTaint(TaintBuilder& code, Instruction computation, std::vector<Taint> inputs,
                        size_t size) const override {
    for (size_t i = 0; computation.op() == spv::OpBitwiseOr && i < std::min<size_t>(inputs.size(), 2); ++i) {
      const Instruction shift = ProducerOf(module(), computation[2 + i]);
      if (!IsShift(shift.op()) || IsClean(inputs[i]) || TypeOf(shift[1]).components != size) continue;
      const std::vector<Integer> base = Integer::ComponentsOf(code, shift[2]);
      const std::vector<Integer> amount = Integer::ComponentsOf(code, shift[3]);
      const std::vector<Integer> other = Integer::ComponentsOf(code, computation[3 - i]);
      std::vector<Id> are_rotations;
      for (size_t lane = 0; lane < std::min({base.size(), amount.size(), other.size()}); ++lane) {
        are_rotations.push_back(
            code.All(std::array{amount[lane].Is(base[lane].bits()), other[lane].Is(base[lane])}));
      }
      inputs[i] = EmitCleanWhere(code, are_rotations, inputs[i]);
    }
    return TaintRules::EmitResultTaint(code, computation, std::move(inputs), size);
  }

 private:
  ArgumentType TypeOf(Id value) const { return ArgumentTypeOf(module(), module().TypeOf(value)); }

  // Whether some component may satisfy the predicate, as any may unless the value is a constant.
  bool MayBe(Id value, const std::function<bool(uint64_t)>& predicate) const {
    const auto constant = ConstantComponentsOf(module(), value);
    return !constant || std::ranges::any_of(*constant, predicate);
  }

  std::vector<Undefined> KindsOf(Instruction instruction) const {
    const spv::Op op = instruction.op();
    std::vector<Undefined> kinds;
    if (op == spv::OpConvertFToS || op == spv::OpConvertFToU) {
      kinds.push_back(Undefined::kConversion);
    } else if (IsShift(op)) {
      const uint32_t bits = TypeOf(instruction[1]).bits;
      if (MayBe(instruction[3], [&](uint64_t amount) { return amount >= bits; }))
        kinds.push_back(Undefined::kShift);
    } else if (op >= spv::OpBitFieldInsert && op <= spv::OpBitFieldUExtract) {
      const uint32_t bits = TypeOf(instruction[1]).bits;
      const size_t at = op == spv::OpBitFieldInsert ? 4 : 3;
      const auto is_past = [&](uint64_t offset) {
        return offset > bits ||
               MayBe(instruction[at + 1], [&](uint64_t count) { return count > bits - offset; });
      };
      if (MayBe(instruction[at], is_past)) kinds.push_back(Undefined::kBitField);
    } else if (op == spv::OpUDiv || op == spv::OpUMod || op == spv::OpSDiv || op == spv::OpSRem ||
               op == spv::OpSMod) {
      const uint64_t minus_one = LowBits(TypeOf(instruction[1]).bits);
      if (MayBe(instruction[3], [](uint64_t divisor) { return divisor == 0; }))
        kinds.push_back(Undefined::kByZero);
      if (op == spv::OpUDiv || op == spv::OpUMod) return kinds;
      if (op != spv::OpSDiv && !signed_remainders_) {
        kinds.push_back(Undefined::kNegativeRemainder);
      } else if (MayBe(instruction[3], [&](uint64_t divisor) { return divisor == minus_one; })) {
        kinds.push_back(Undefined::kQuotient);
      }
    }
    return kinds;
  }

  static Id EmitIsUndefined(Builder& code, Undefined kind, const Integer& a, const Integer& b) {
    switch (kind) {
      case Undefined::kByZero:
        return b.Is(0);
      case Undefined::kQuotient:
        return code.All(std::array{a.Is(uint64_t{1} << (a.bits() - 1)), b.Is(LowBits(64))});
      case Undefined::kNegativeRemainder:
        return code.All(std::array{code.Any(std::array{a.IsNegative(), b.IsNegative()}), code.Not(b.Is(0))});
      default:
        return code.Bool(spv::OpIEqual, {b.AtMost(a.bits()), code.Constant(a.bits())});
    }
  }

  Id EmitIsPastWidth(Builder& code, Instruction instruction) const {
    const uint32_t bits = TypeOf(instruction[1]).bits;
    const auto capped = [&](Id value) { return Integer::ComponentsOf(code, value)[0].AtMost(bits + 1); };
    const std::span field = InputsOf(instruction).last(2);
    const Id end = code.Uint(spv::OpIAdd, {capped(field[0]), capped(field[1])});
    return code.Bool(spv::OpUGreaterThan, {end, code.Constant(bits)});
  }

  std::vector<Id> EmitAreUnfit(Builder& code, Instruction conversion) const {
    const std::vector<Id> words = EmitWords(code, conversion[2], module().TypeOf(conversion[2]));
    const size_t step = TypeOf(conversion[2]).words_per_component();
    std::vector<Id> are_unfit;
    for (size_t at = 0; at < words.size(); at += step) {
      are_unfit.push_back(EmitIsUnfit(code, std::span(words).subspan(at, step), TypeOf(conversion[1]).bits,
                                      conversion.op() == spv::OpConvertFToS));
    }
    return are_unfit;
  }

  bool signed_remainders_;
};

}  // namespace
}  // namespace numbers

void CheckIntegers(Editor& editor, Logger& logger) {
  CheckFaults(editor, logger, numbers::IntegerRules(editor.module(), logger.target()));
}

}  // namespace shaderlog::spirv
