// The language of --where and of plot's --arg. docs/questions.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/error.h"

namespace shaderlog {

// Thrown for text that isn't an expression.
class SyntaxError : public UsageError {
 public:
  SyntaxError(size_t column, std::string_view cause);
  // The column counts from 1. All the text before it is ASCII, so bytes and characters agree.
  size_t column() const { return column_; }

 private:
  size_t column_;
};

// The operations are ordered by their number of operands: none, one, then two.
enum class Operation : uint8_t {
  kInteger,
  kReal,
  kName,
  kDot,

  kNot,
  kNegate,
  kComplement,
  kAbs,
  kIsNan,
  kIsInf,
  kSqrt,
  kLog,

  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kMin,
  kMax,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kUnequal,
  kLess,
  kAtMost,
  kGreater,
  kAtLeast,
  kAnd,
  kOr,
};

constexpr int OperandsOf(Operation operation) {
  return operation < Operation::kNot ? 0 : operation < Operation::kAdd ? 1 : 2;
}
constexpr bool IsBitwise(Operation operation) {
  return operation == Operation::kComplement ||
         (operation >= Operation::kBitAnd && operation <= Operation::kShiftRight);
}
constexpr bool IsFloatTest(Operation operation) {
  return operation == Operation::kIsNan || operation == Operation::kIsInf;
}
constexpr bool IsComparison(Operation operation) {
  return operation >= Operation::kEqual && operation <= Operation::kAtLeast;
}

// A parsed expression, as a program for a stack machine.
struct Expression {
  static constexpr size_t kMaxBytes = 4096;
  static constexpr int kMaxDepth = 64;

  struct Step {
    Operation operation{};
    std::string token;  // As typed.
    size_t column = 0;
    uint64_t integer = 0;
    double real = 0;
    std::array<std::string, 2> vectors;  // The names that kDot multiplies.
  };

  // Throws a SyntaxError.
  static Expression Parse(std::string_view text);

  std::vector<Step> steps;  // In postfix order. Together they leave one value.
};

}  // namespace shaderlog
