#pragma once

#include <optional>

#include "lib/expression/binding.h"
#include "lib/spirv/logpoints/int128.h"

namespace shaderlog::spirv {

// A scalar in a shader, in the form that a record holds it.
struct ScalarWords {
  ArgumentType type;
  std::vector<Id> words;
};

// The value of an expression in a shader.
struct Number {
  ValueType type = ValueType::kInteger;
  Int128 integer{};
  Id real = 0;
  std::optional<double> literal;  // Kept so that a literal has all its digits beside a 64-bit float.
  // Booleans that must all hold for it to be defined. A division adds one, and so does a computed index.
  std::vector<Id> requirements;
};

// Emits the operations of --where's language, as lib/expression/operand.cc computes them. The one difference
// is that it uses 64-bit floats only where an operand is one, since devices needn't have them.
class Arithmetic {
 public:
  explicit Arithmetic(Builder& code) : code_(code), wide_(code) {}

  Int128Emitter& wide() { return wide_; }
  Number Literal(double value);
  Number FromWords(const ScalarWords& scalar);
  // An integer is cut to 64 bits.
  ScalarWords ToWords(const Number& number);

  // Both throw if a bit operator meets a float.
  Number Apply(Operation operation, const Number& operand);
  Number Apply(Operation operation, const Number& left, const Number& right);
  // Emits a boolean: whether the number is defined, and isn't 0.
  Id Holds(const Number& number);

 private:
  Id TypeId(ValueType type);
  Id RealConstant(double value, ValueType type);
  Id ToReal(const Number& number, ValueType type);
  Id IsNonZero(const Number& number);
  Id TestFloat(Operation test, const Number& number);
  Id CallGlsl(uint32_t instruction, const Number& operand, ValueType type);
  Number ApplyLogical(bool decisive, const Number& left, const Number& right);
  Id CompareIntegers(Operation relation, const Int128& left, const Int128& right);
  void CalculateIntegers(Operation operation, const Int128& left, const Int128& right, Number& result);
  void CalculateReals(Operation operation, const Number& left, const Number& right, Number& result);

  Builder& code_;
  Int128Emitter wide_;
};

}  // namespace shaderlog::spirv
