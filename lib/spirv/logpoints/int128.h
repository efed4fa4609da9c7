#pragma once

#include <array>
#include <span>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// A signed 128-bit integer in a shader: four 32-bit unsigned words, lowest first.
using Int128 = std::array<Id, 4>;

// Emits the exact integer arithmetic of --where, which needs no 64-bit support on the device. Most high words
// are constants, so drivers fold most of this code away. The builder must outlive it.
class Int128Emitter {
 public:
  enum class Division : bool { kQuotient, kRemainder };
  enum class Direction : bool { kLeft, kRight };

  explicit Int128Emitter(Builder& code) : code_(code) {}

  Int128 Constant(uint64_t value);
  // Extends a number of one or two words.
  Int128 FromWords(std::span<const Id> words, bool is_signed);
  Int128 FromBool(Id boolean);

  Int128 Add(const Int128& left, const Int128& right) { return AddWithCarry(left, right, 0).words; }
  Int128 Subtract(const Int128& left, const Int128& right) {
    return AddWithCarry(left, Complement(right), 1).words;
  }
  Int128 Negate(const Int128& number) { return Subtract(Constant(0), number); }
  Int128 Abs(const Int128& number);
  Int128 Multiply(const Int128& left, const Int128& right);
  // Rounds toward zero. The result is arbitrary if the divisor is 0.
  Int128 Divide(Division wanted, const Int128& dividend, const Int128& divisor);
  Int128 Complement(const Int128& number);
  // `op` is OpBitwiseAnd, OpBitwiseOr or OpBitwiseXor.
  Int128 Bitwise(spv::Op op, const Int128& left, const Int128& right);
  // `bits` is a 32-bit unsigned integer below 128.
  Int128 Shift(Direction direction, const Int128& number, Id bits);
  Int128 Select(Id condition, const Int128& then, const Int128& otherwise);

  // These emit booleans.
  Id IsZero(std::span<const Id> words);
  Id IsNegative(const Int128& number) { return code_.HasAny(number.back(), 1U << 31); }
  Id IsEqual(const Int128& left, const Int128& right) {
    return IsZero(Bitwise(spv::OpBitwiseXor, left, right));
  }
  Id IsLess(const Int128& left, const Int128& right);
  // Whether the number is from 0 to just below `limit`, a 32-bit unsigned integer.
  Id IsBelow(const Int128& number, Id limit);

 private:
  struct Sum {
    Int128 words;
    Id carry;
  };

  Id WordOf(Id boolean) { return code_.Uint(spv::OpSelect, {boolean, code_.Constant(1), code_.Constant(0)}); }
  Id SignOf(Id word) { return code_.Uint(spv::OpShiftRightArithmetic, {word, code_.Constant(31)}); }
  Sum AddWithCarry(const Int128& left, const Int128& right, uint32_t carry);
  Int128 ShiftByConstant(Direction direction, const Int128& number, int bits);
  Id GenerateUnsignedDivision(Division wanted);
  std::vector<Id> DivideOneBit(std::span<const Id> state, const Int128& divisor);

  Builder& code_;
};

}  // namespace shaderlog::spirv
