#include "lib/spirv/logpoints/int128.h"

#include <algorithm>

namespace shaderlog::spirv {
namespace {

constexpr size_t kWideWords = std::tuple_size_v<Int128>;

Int128 ToInt128(std::span<const Id> words) { return {words[0], words[1], words[2], words[3]}; }

std::vector<Id> Joined(const Int128& first, const Int128& second) {
  std::vector<Id> words(first.begin(), first.end());
  words.insert(words.end(), second.begin(), second.end());
  return words;
}

}  // namespace

Int128 Int128Emitter::Constant(uint64_t value) {
  return {code_.Constant(static_cast<uint32_t>(value)), code_.Constant(static_cast<uint32_t>(value >> 32)),
          code_.Constant(0), code_.Constant(0)};
}

Int128 Int128Emitter::FromWords(std::span<const Id> words, bool is_signed) {
  Int128 number;
  number.fill(is_signed ? SignOf(words.back()) : code_.Constant(0));
  std::ranges::copy(words, number.begin());
  return number;
}

Int128 Int128Emitter::FromBool(Id boolean) { return FromWords(std::array{WordOf(boolean)}, false); }

Int128Emitter::Sum Int128Emitter::AddWithCarry(const Int128& left, const Int128& right, uint32_t carry) {
  Sum sum{{}, code_.Constant(carry)};
  for (size_t i = 0; i < kWideWords; ++i) {
    const Id partial = code_.Uint(spv::OpIAdd, {left[i], right[i]});
    sum.words[i] = code_.Uint(spv::OpIAdd, {partial, sum.carry});
    sum.carry = WordOf(code_.Any(std::array{code_.Bool(spv::OpULessThan, {partial, left[i]}),
                                            code_.Bool(spv::OpULessThan, {sum.words[i], partial})}));
  }
  return sum;
}

Int128 Int128Emitter::Abs(const Int128& number) {
  const Id is_negative = IsNegative(number);
  return Select(is_negative, Negate(number), number);
}

Int128 Int128Emitter::Multiply(const Int128& left, const Int128& right) {
  const Id uint = code_.editor().Uint();
  const Id pair = code_.editor().Type(spv::OpTypeStruct, {uint, uint});
  Int128 product = Constant(0);
  for (size_t i = 0; i < kWideWords; ++i) {
    for (size_t j = 0; i + j < kWideWords; ++j) {
      const std::vector<Id> halves =
          code_.Components(code_.Value(spv::OpUMulExtended, pair, {left[i], right[j]}), uint, 2);
      Int128 term = Constant(0);
      std::copy_n(halves.begin(), std::min(halves.size(), kWideWords - i - j), &term[i + j]);
      product = Add(product, term);
    }
  }
  return product;
}

Int128 Int128Emitter::Divide(Division wanted, const Int128& dividend, const Int128& divisor) {
  Editor& editor = code_.editor();
  const Int128 dividend_size = Abs(dividend);
  const std::vector<Id> operands = Joined(dividend_size, Abs(divisor));
  const Id function = GenerateUnsignedDivision(wanted);
  const Id result =
      code_.Value(spv::OpFunctionCall, editor.Vector(editor.Uint(), kWideWords), {function}, operands);
  const Int128 size = ToInt128(code_.Components(result, editor.Uint(), kWideWords));
  const Id is_negative =
      IsNegative(wanted == Division::kRemainder ? dividend : Bitwise(spv::OpBitwiseXor, dividend, divisor));
  return Select(is_negative, Negate(size), size);
}

// Numbers of one word take one instruction. Longer ones take a round of long division for each bit.
Id Int128Emitter::GenerateUnsignedDivision(Division wanted) {
  Editor& editor = code_.editor();
  const Id vector = editor.Vector(editor.Uint(), kWideWords);
  FunctionBuilder code(editor, std::vector(2 * kWideWords, editor.Uint()), vector);
  Int128Emitter inner(code);
  const Int128 dividend = ToInt128(code.parameters());
  const Int128 divisor = ToInt128(code.parameters().subspan(kWideWords));
  const bool wants_quotient = wanted == Division::kQuotient;

  const Id nonzero = code.Uint(spv::OpSelect, {code.IsZero(divisor[0]), code.Constant(1), divisor[0]});
  const Id word = code.Uint(wants_quotient ? spv::OpUDiv : spv::OpUMod, {dividend[0], nonzero});
  const Id of_one_word =
      code.Value(spv::OpCompositeConstruct, vector, {}, inner.FromWords(std::array{word}, false));
  const Int128 either = inner.Bitwise(spv::OpBitwiseOr, dividend, divisor);
  const auto divide_long = [&] {
    const std::vector<Id> state =
        code.Repeat(32 * kWideWords, Joined(dividend, inner.Constant(0)),
                    [&](std::span<const Id> so_far) { return inner.DivideOneBit(so_far, divisor); });
    return code.Value(spv::OpCompositeConstruct, vector, {},
                      std::span(state).subspan(wants_quotient ? 0 : kWideWords, kWideWords));
  };
  return code.Finish(
      code.Choose(code.Not(inner.IsZero(std::span(either).subspan(1))), divide_long, of_one_word, vector));
}

// The state is the dividend, which the quotient's bits push out from below, and then the remainder.
std::vector<Id> Int128Emitter::DivideOneBit(std::span<const Id> state, const Int128& divisor) {
  const Int128 dividend = ToInt128(state);
  const Int128 doubled = ShiftByConstant(Direction::kLeft, ToInt128(state.subspan(kWideWords)), 1);
  const Int128 remainder = Bitwise(spv::OpBitwiseOr, doubled, FromBool(IsNegative(dividend)));
  const Sum difference = AddWithCarry(remainder, Complement(divisor), 1);
  Int128 quotient = ShiftByConstant(Direction::kLeft, dividend, 1);
  quotient[0] = code_.Uint(spv::OpBitwiseOr, {quotient[0], difference.carry});
  return Joined(quotient, Select(code_.IsZero(difference.carry), remainder, difference.words));
}

Int128 Int128Emitter::Complement(const Int128& number) {
  Int128 result;
  for (size_t i = 0; i < kWideWords; ++i) result[i] = code_.Uint(spv::OpNot, {number[i]});
  return result;
}

Int128 Int128Emitter::Bitwise(spv::Op op, const Int128& left, const Int128& right) {
  Int128 result;
  for (size_t i = 0; i < kWideWords; ++i) result[i] = code_.Uint(op, {left[i], right[i]});
  return result;
}

Int128 Int128Emitter::Shift(Direction direction, const Int128& number, Id bits) {
  Int128 result = number;
  for (int step = 1; step < 128; step *= 2) {
    const Id has_step = code_.HasAny(bits, static_cast<uint32_t>(step));
    result = Select(has_step, ShiftByConstant(direction, result, step), result);
  }
  return result;
}

Int128 Int128Emitter::ShiftByConstant(Direction direction, const Int128& number, int bits) {
  const Id sign = SignOf(number.back());
  const auto word_at = [&](int index) {
    return index < 0                  ? code_.Constant(0)
           : index >= int{kWideWords} ? sign
                                      : number[static_cast<size_t>(index)];
  };
  Int128 result;
  for (size_t i = 0; i < kWideWords; ++i) {
    const int first_bit = 32 * static_cast<int>(i) + (direction == Direction::kLeft ? -bits : bits);
    const auto skipped = static_cast<uint32_t>(first_bit & 31);
    result[i] = word_at(first_bit >> 5);
    if (skipped == 0) continue;
    result[i] = code_.Uint(
        spv::OpBitwiseOr,
        {code_.Uint(spv::OpShiftRightLogical, {result[i], code_.Constant(skipped)}),
         code_.Uint(spv::OpShiftLeftLogical, {word_at((first_bit >> 5) + 1), code_.Constant(32 - skipped)})});
  }
  return result;
}

Int128 Int128Emitter::Select(Id condition, const Int128& then, const Int128& otherwise) {
  Int128 result;
  for (size_t i = 0; i < kWideWords; ++i)
    result[i] = code_.Uint(spv::OpSelect, {condition, then[i], otherwise[i]});
  return result;
}

Id Int128Emitter::IsZero(std::span<const Id> words) {
  Id bits = words.front();
  for (const Id word : words.subspan(1)) bits = code_.Uint(spv::OpBitwiseOr, {bits, word});
  return code_.IsZero(bits);
}

Id Int128Emitter::IsLess(const Int128& left, const Int128& right) {
  Id is_less = code_.Bool(spv::OpULessThan, {left[0], right[0]});
  for (size_t i = 1; i < kWideWords; ++i) {
    const spv::Op less = i + 1 == kWideWords ? spv::OpSLessThan : spv::OpULessThan;
    is_less = code_.Bool(spv::OpSelect, {code_.Bool(spv::OpIEqual, {left[i], right[i]}), is_less,
                                         code_.Bool(less, {left[i], right[i]})});
  }
  return is_less;
}

Id Int128Emitter::IsBelow(const Int128& number, Id limit) {
  return code_.All(
      std::array{IsZero(std::span(number).subspan(1)), code_.Bool(spv::OpULessThan, {number[0], limit})});
}

}  // namespace shaderlog::spirv
