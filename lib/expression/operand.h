// The arithmetic of expressions, on short columns of numbers.
#pragma once

#include <array>
#include <cstddef>

#include "lib/expression/binding.h"

namespace shaderlog {

// This type holds every signed and unsigned 64-bit number, so arithmetic doesn't wrap as a shader's would.
using WideInteger = __int128;

// One value on the evaluator's stack: a number for each of up to kCapacity rows.
struct Operand {
  static constexpr size_t kCapacity = 256;  // A few operands fit in the first-level cache.

  bool is_integer() const { return type == ValueType::kInteger; }
  bool IsTrue(size_t i) const { return is_integer() ? integers[i] != 0 : reals[i] != 0; }
  template <typename Real>
  Real As(size_t i) const {
    return is_integer() ? static_cast<Real>(integers[i]) : static_cast<Real>(reals[i]);
  }

  size_t size = 0;
  ValueType type = ValueType::kInteger;  // Says which array is in use. A float is held as a double.
  bool is_literal = false;
  std::array<WideInteger, kCapacity> integers;
  std::array<double, kCapacity> reals;
  // 1 if the row has a value. It is 0 for a field that the record lacks, and after a division by zero. The
  // type isn't bool, since loops over bools don't vectorize.
  std::array<uint16_t, kCapacity> known;
};

// Both functions write the result over their first operand. The caller then sets its type.
void ApplyUnary(Operation operation, Operand& operand);
void ApplyBinary(Operation operation, ValueType result, Operand& left, Operand& right);

}  // namespace shaderlog
