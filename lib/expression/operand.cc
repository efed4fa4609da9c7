#include "lib/expression/operand.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace shaderlog {
namespace {

using WideBits = unsigned __int128;  // Wraps, where signed overflow is undefined.

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold any 64-bit integer exactly");

template <typename Results, typename Compute>
void Fill(Results& results, size_t size, const Compute& compute) {
  for (size_t i = 0; i < size; ++i) results[i] = compute(i);
}

WideInteger Negated(WideInteger number) { return static_cast<WideInteger>(-static_cast<WideBits>(number)); }

// Rounds toward zero. The divisor isn't 0.
WideInteger Quotient(WideInteger dividend, WideInteger divisor) {
  if ((dividend | divisor) >> 64 == 0)
    return static_cast<uint64_t>(dividend) / static_cast<uint64_t>(divisor);
  return divisor == -1 ? Negated(dividend) : dividend / divisor;
}

WideBits Remainder(WideInteger dividend, WideInteger divisor) {
  return dividend - static_cast<WideBits>(Quotient(dividend, divisor)) * divisor;
}

// Converts an operand to floating point, rounded to `type`.
void Convert(Operand& operand, ValueType type) {
  if (operand.type == type) return;
  if (operand.is_literal) {
    const double value = type == ValueType::kFloat ? operand.As<float>(0) : operand.As<double>(0);
    std::fill_n(operand.reals.begin(), operand.size, value);
  } else if (type == ValueType::kFloat) {
    Fill(operand.reals, operand.size, [&](size_t i) { return operand.As<float>(i); });
  } else {
    Fill(operand.reals, operand.size, [&](size_t i) { return operand.As<double>(i); });
  }
  operand.type = type;
}

void CalculateIntegers(Operation operation, Operand& left, const Operand& right) {
  const auto each = [&](const auto& compute) {
    Fill(left.integers, left.size,
         [&](size_t i) { return static_cast<WideInteger>(compute(left.integers[i], right.integers[i])); });
  };
  const auto each_where = [&](const auto& is_valid, const auto& compute) {
    for (size_t i = 0; i < left.size; ++i) left.known[i] &= is_valid(right.integers[i]);
    each([&](WideInteger a, WideInteger b) { return is_valid(b) ? compute(a, b) : 0; });
  };
  const auto is_divisor = [](WideInteger b) { return b != 0; };
  const auto is_shift = [](WideInteger b) { return b >= 0 && b < 128; };
  switch (operation) {
    case Operation::kAdd:
      return each(std::plus<WideBits>());
    case Operation::kSubtract:
      return each(std::minus<WideBits>());
    case Operation::kMultiply:
      return each(std::multiplies<WideBits>());
    case Operation::kDivide:
      return each_where(is_divisor, Quotient);
    case Operation::kRemainder:
      return each_where(is_divisor, Remainder);
    case Operation::kShiftLeft:
      return each_where(is_shift, [](WideInteger a, WideInteger b) { return a << b; });
    case Operation::kShiftRight:
      return each_where(is_shift, [](WideInteger a, WideInteger b) { return a >> b; });
    case Operation::kMin:
      return each([](WideInteger a, WideInteger b) { return std::min(a, b); });
    case Operation::kMax:
      return each([](WideInteger a, WideInteger b) { return std::max(a, b); });
    case Operation::kBitAnd:
      return each(std::bit_and());
    case Operation::kBitOr:
      return each(std::bit_or());
    default:
      return each(std::bit_xor());
  }
}

// Rounding a double's result gives just what float arithmetic would have.
void CalculateReals(Operation operation, ValueType type, Operand& left, Operand& right) {
  Convert(left, type);
  Convert(right, type);
  left.type = ValueType::kDouble;
  left.is_literal &= right.is_literal;
  const auto each = [&](const auto& compute) {
    Fill(left.reals, left.size, [&](size_t i) { return compute(left.reals[i], right.reals[i]); });
    Convert(left, type);
  };
  switch (operation) {
    case Operation::kAdd:
      return each(std::plus());
    case Operation::kSubtract:
      return each(std::minus());
    case Operation::kMultiply:
      return each(std::multiplies());
    case Operation::kDivide:
      return each(std::divides());
    case Operation::kMin:
      return each([](double a, double b) { return std::isnan(b) ? b : std::min(a, b); });
    case Operation::kMax:
      return each([](double a, double b) { return std::isnan(b) ? b : std::max(a, b); });
    default:
      return each([](double a, double b) { return std::fmod(a, b); });
  }
}

// The result is a float if the operand is one, and otherwise a double.
template <typename Function>
void ApplyReal(Operand& operand, Function function) {
  const bool is_float = operand.type == ValueType::kFloat;
  Fill(operand.reals, operand.size, [&](size_t i) {
    const double result = function(operand.As<double>(i));
    return is_float ? static_cast<float>(result) : result;
  });
}

template <typename Relation>
void Compare(Operand& left, Operand& right, Relation holds) {
  if (left.is_literal && right.type == ValueType::kFloat) Convert(left, ValueType::kFloat);
  if (right.is_literal && left.type == ValueType::kFloat) Convert(right, ValueType::kFloat);
  if (left.is_integer() != right.is_integer()) {
    Fill(left.integers, left.size,
         [&](size_t i) { return holds(left.As<long double>(i), right.As<long double>(i)); });
  } else if (left.is_integer()) {
    Fill(left.integers, left.size, [&](size_t i) { return holds(left.integers[i], right.integers[i]); });
  } else {
    Fill(left.integers, left.size, [&](size_t i) { return holds(left.reals[i], right.reals[i]); });
  }
}

// Computes && or ||. An operand that equals `decisive` decides the result, even if the other is unknown.
void ApplyLogical(bool decisive, Operand& left, const Operand& right) {
  for (size_t i = 0; i < left.size; ++i) {
    const bool left_decides = left.IsTrue(i) == decisive;
    const bool right_decides = right.IsTrue(i) == decisive;
    const auto is_settled =
        static_cast<uint16_t>((left.known[i] & left_decides) | (right.known[i] & right_decides));
    left.known[i] = is_settled | (left.known[i] & right.known[i]);
    left.integers[i] = is_settled == decisive;
  }
}

}  // namespace

void ApplyUnary(Operation operation, Operand& operand) {
  auto& integers = operand.integers;
  auto& reals = operand.reals;
  const size_t size = operand.size;
  const bool is_real = !operand.is_integer();
  switch (operation) {
    case Operation::kNot:
      return Fill(integers, size, [&](size_t i) { return !operand.IsTrue(i); });
    case Operation::kIsNan:
      return Fill(integers, size, [&](size_t i) { return is_real && std::isnan(reals[i]); });
    case Operation::kIsInf:
      return Fill(integers, size, [&](size_t i) { return is_real && std::isinf(reals[i]); });
    case Operation::kSqrt:
      return ApplyReal(operand, [](double value) { return std::sqrt(value); });
    case Operation::kLog:
      return ApplyReal(operand, [](double value) { return std::log(value); });
    case Operation::kComplement:
      return Fill(integers, size, [&](size_t i) { return ~integers[i]; });
    case Operation::kNegate:
      if (is_real) return Fill(reals, size, [&](size_t i) { return -reals[i]; });
      return Fill(integers, size, [&](size_t i) { return Negated(integers[i]); });
    default:
      if (is_real) return Fill(reals, size, [&](size_t i) { return std::abs(reals[i]); });
      return Fill(integers, size,
                  [&](size_t i) { return integers[i] < 0 ? Negated(integers[i]) : integers[i]; });
  }
}

void ApplyBinary(Operation operation, ValueType result, Operand& left, Operand& right) {
  if (operation == Operation::kAnd || operation == Operation::kOr)
    return ApplyLogical(operation == Operation::kOr, left, right);
  for (size_t i = 0; i < Operand::kCapacity; ++i) left.known[i] &= right.known[i];
  switch (operation) {
    case Operation::kEqual:
      return Compare(left, right, std::equal_to());
    case Operation::kUnequal:
      return Compare(left, right, std::not_equal_to());
    case Operation::kLess:
      return Compare(left, right, std::less());
    case Operation::kAtMost:
      return Compare(left, right, std::less_equal());
    case Operation::kGreater:
      return Compare(left, right, std::greater());
    case Operation::kAtLeast:
      return Compare(left, right, std::greater_equal());
    default:
      if (result == ValueType::kInteger) return CalculateIntegers(operation, left, right);
      return CalculateReals(operation, result, left, right);
  }
}

}  // namespace shaderlog
