#include "lib/spirv/logpoints/arithmetic.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <bit>

namespace shaderlog::spirv {
namespace {

spv::Op OpcodeOf(Operation operation) {
  static const std::map<Operation, spv::Op> opcodes{{Operation::kAdd, spv::OpFAdd},
                                                    {Operation::kSubtract, spv::OpFSub},
                                                    {Operation::kMultiply, spv::OpFMul},
                                                    {Operation::kDivide, spv::OpFDiv},
                                                    {Operation::kRemainder, spv::OpFRem},
                                                    {Operation::kEqual, spv::OpFOrdEqual},
                                                    {Operation::kUnequal, spv::OpFUnordNotEqual},
                                                    {Operation::kLess, spv::OpFOrdLessThan},
                                                    {Operation::kMin, spv::OpFOrdGreaterThan},
                                                    {Operation::kAtMost, spv::OpFOrdLessThanEqual},
                                                    {Operation::kGreater, spv::OpFOrdGreaterThan},
                                                    {Operation::kMax, spv::OpFOrdLessThan},
                                                    {Operation::kAtLeast, spv::OpFOrdGreaterThanEqual},
                                                    {Operation::kBitAnd, spv::OpBitwiseAnd},
                                                    {Operation::kBitOr, spv::OpBitwiseOr},
                                                    {Operation::kBitXor, spv::OpBitwiseXor}};
  return opcodes.at(operation);
}

void CheckOperand(Operation operation, const Number& operand) {
  if (IsBitwise(operation) && operand.type != ValueType::kInteger) Fail("a bit operator needs integers");
}

}  // namespace

Id Arithmetic::TypeId(ValueType type) {
  return code_.editor().Type(spv::OpTypeFloat, {type == ValueType::kDouble ? 64U : 32U});
}

Id Arithmetic::RealConstant(double value, ValueType type) {
  if (type == ValueType::kFloat)
    return code_.FromBits(TypeId(type),
                          std::array{code_.Constant(std::bit_cast<uint32_t>(static_cast<float>(value)))});
  const Int128 bits = wide_.Constant(std::bit_cast<uint64_t>(value));
  return code_.FromBits(TypeId(type), std::span(bits).first(2));
}

Number Arithmetic::Literal(double value) {
  return {.type = ValueType::kFloat, .real = RealConstant(value, ValueType::kFloat), .literal = value};
}

Number Arithmetic::FromWords(const ScalarWords& scalar) {
  if (scalar.type.kind != ScalarKind::kFloat)
    return {.integer = wide_.FromWords(scalar.words, scalar.type.kind == ScalarKind::kSigned)};
  const ValueType type = scalar.type.bits == 64 ? ValueType::kDouble : ValueType::kFloat;
  return {.type = type, .real = code_.FromBits(TypeId(type), scalar.words)};
}

ScalarWords Arithmetic::ToWords(const Number& number) {
  if (number.type == ValueType::kInteger)
    return {{ScalarKind::kSigned, 64}, {number.integer[0], number.integer[1]}};
  const ArgumentType type{ScalarKind::kFloat, number.type == ValueType::kDouble ? uint8_t{64} : uint8_t{32}};
  return {type, code_.BitsOf(number.real, TypeId(number.type), type.words())};
}

Id Arithmetic::ToReal(const Number& number, ValueType type) {
  if (number.type == type) return number.real;
  if (number.literal) return RealConstant(*number.literal, type);
  const Id real = TypeId(type);
  if (number.type != ValueType::kInteger) return code_.Value(spv::OpFConvert, real, {number.real});
  const Int128 size = wide_.Abs(number.integer);
  Id sum = RealConstant(0, type);
  for (size_t words = size.size(); words != 0; --words) {
    sum = code_.Value(spv::OpFAdd, real,
                      {code_.Value(spv::OpFMul, real, {sum, RealConstant(0x1p32, type)}),
                       code_.Value(spv::OpConvertUToF, real, {size[words - 1]})});
  }
  return code_.Value(spv::OpSelect, real,
                     {wide_.IsNegative(number.integer), code_.Value(spv::OpFNegate, real, {sum}), sum});
}

Id Arithmetic::IsNonZero(const Number& number) {
  if (number.type == ValueType::kInteger) return code_.Not(wide_.IsZero(number.integer));
  return code_.Bool(spv::OpFUnordNotEqual, {number.real, RealConstant(0, number.type)});
}

Id Arithmetic::Holds(const Number& number) {
  return code_.All(std::array{code_.All(number.requirements), IsNonZero(number)});
}

// It tests the bits, since a driver may assume that no float is a NaN.
Id Arithmetic::TestFloat(Operation test, const Number& number) {
  if (number.type == ValueType::kInteger) return code_.Any({});
  std::vector<Id> bits = ToWords(number).words;
  bits.back() = code_.Uint(spv::OpBitwiseAnd, {bits.back(), code_.Constant(0x7FFFFFFF)});
  const Int128 size = wide_.FromWords(bits, false);
  const Int128 infinity = wide_.Constant(number.type == ValueType::kDouble ? 0x7FF0000000000000 : 0x7F800000);
  return test == Operation::kIsNan ? wide_.IsLess(infinity, size) : wide_.IsEqual(infinity, size);
}

Id Arithmetic::CallGlsl(uint32_t instruction, const Number& operand, ValueType type) {
  const Id real = TypeId(type);
  return code_.Value(spv::OpExtInst, real,
                     {code_.editor().Import("GLSL.std.450"), instruction, ToReal(operand, type)});
}

Number Arithmetic::Apply(Operation operation, const Number& operand) {
  CheckOperand(operation, operand);
  Number result{.requirements = operand.requirements};
  if (operation == Operation::kNot) {
    result.integer = wide_.FromBool(code_.Not(IsNonZero(operand)));
  } else if (IsFloatTest(operation)) {
    result.integer = wide_.FromBool(TestFloat(operation, operand));
  } else if (operation == Operation::kSqrt || operation == Operation::kLog) {
    // SPIR-V has no logarithm of 64-bit floats.
    const bool is_root = operation == Operation::kSqrt;
    result.type = is_root ? std::max(operand.type, ValueType::kFloat) : ValueType::kFloat;
    result.real = CallGlsl(is_root ? GLSLstd450Sqrt : GLSLstd450Log, operand, result.type);
  } else if (operand.type == ValueType::kInteger) {
    result.integer = operation == Operation::kComplement ? wide_.Complement(operand.integer)
                     : operation == Operation::kNegate   ? wide_.Negate(operand.integer)
                                                         : wide_.Abs(operand.integer);
  } else if (operation == Operation::kNegate && operand.literal) {
    return Literal(-*operand.literal);
  } else {
    result.type = operand.type;
    result.real = operation == Operation::kNegate
                      ? code_.Value(spv::OpFNegate, TypeId(operand.type), {operand.real})
                      : CallGlsl(GLSLstd450FAbs, operand, operand.type);
  }
  return result;
}

Number Arithmetic::Apply(Operation operation, const Number& left, const Number& right) {
  if (operation == Operation::kAnd || operation == Operation::kOr)
    return ApplyLogical(operation == Operation::kOr, left, right);
  CheckOperand(operation, left);
  CheckOperand(operation, right);
  Number result{.requirements = left.requirements};
  std::ranges::copy(right.requirements, std::back_inserter(result.requirements));
  if (left.type != ValueType::kInteger || right.type != ValueType::kInteger) {
    CalculateReals(operation, left, right, result);
  } else if (IsComparison(operation)) {
    result.integer = wide_.FromBool(CompareIntegers(operation, left.integer, right.integer));
  } else {
    CalculateIntegers(operation, left.integer, right.integer, result);
  }
  return result;
}

// An operand that equals `decisive` decides the result, even if the other is undefined.
Number Arithmetic::ApplyLogical(bool decisive, const Number& left, const Number& right) {
  const auto decides = [&](const Number& operand) {
    return Holds(decisive ? operand : Apply(Operation::kNot, operand));
  };
  const Id is_decided = code_.Any(std::array{decides(left), decides(right)});
  Number result{.integer = wide_.FromBool(decisive ? is_decided : code_.Not(is_decided))};
  if (left.requirements.empty() && right.requirements.empty()) return result;
  const Id are_defined = code_.All(std::array{code_.All(left.requirements), code_.All(right.requirements)});
  result.requirements = {code_.Any(std::array{is_decided, are_defined})};
  return result;
}

Id Arithmetic::CompareIntegers(Operation relation, const Int128& left, const Int128& right) {
  switch (relation) {
    case Operation::kEqual:
      return wide_.IsEqual(left, right);
    case Operation::kUnequal:
      return code_.Not(wide_.IsEqual(left, right));
    case Operation::kLess:
      return wide_.IsLess(left, right);
    case Operation::kAtLeast:
      return code_.Not(wide_.IsLess(left, right));
    case Operation::kGreater:
      return wide_.IsLess(right, left);
    default:
      return code_.Not(wide_.IsLess(right, left));
  }
}

void Arithmetic::CalculateIntegers(Operation operation, const Int128& left, const Int128& right,
                                   Number& result) {
  switch (operation) {
    case Operation::kAdd:
      result.integer = wide_.Add(left, right);
      break;
    case Operation::kSubtract:
      result.integer = wide_.Subtract(left, right);
      break;
    case Operation::kMultiply:
      result.integer = wide_.Multiply(left, right);
      break;
    case Operation::kDivide:
    case Operation::kRemainder:
      result.requirements.push_back(code_.Not(wide_.IsZero(right)));
      result.integer = wide_.Divide(Int128Emitter::Division{operation == Operation::kRemainder}, left, right);
      break;
    case Operation::kShiftLeft:
    case Operation::kShiftRight:
      result.requirements.push_back(wide_.IsBelow(right, code_.Constant(128)));
      result.integer =
          wide_.Shift(Int128Emitter::Direction{operation == Operation::kShiftRight}, left, right[0]);
      break;
    case Operation::kMin:
      result.integer = wide_.Select(wide_.IsLess(right, left), right, left);
      break;
    case Operation::kMax:
      result.integer = wide_.Select(wide_.IsLess(left, right), right, left);
      break;
    default:
      result.integer = wide_.Bitwise(OpcodeOf(operation), left, right);
  }
}

void Arithmetic::CalculateReals(Operation operation, const Number& left, const Number& right,
                                Number& result) {
  const ValueType type = std::max(left.type, right.type);
  const Id first = ToReal(left, type);
  const Id second = ToReal(right, type);
  if (!IsComparison(operation)) result.type = type;
  if (!IsComparison(operation) && operation != Operation::kMin && operation != Operation::kMax) {
    result.real = code_.Value(OpcodeOf(operation), TypeId(type), {first, second});
    return;
  }
  // A driver may assume that floats are never NaN, so their bits decide that case.
  const Id is_first_nan = TestFloat(Operation::kIsNan, left);
  const Id is_second_nan = TestFloat(Operation::kIsNan, right);
  const Id holds = code_.Bool(OpcodeOf(operation), {first, second});
  if (IsComparison(operation)) {
    const Id is_unordered = code_.Any(std::array{is_first_nan, is_second_nan});
    result.integer = wide_.FromBool(operation == Operation::kUnequal
                                        ? code_.Any(std::array{is_unordered, holds})
                                        : code_.All(std::array{code_.Not(is_unordered), holds}));
    return;
  }
  const Id takes_second =
      code_.Any(std::array{is_second_nan, code_.All(std::array{code_.Not(is_first_nan), holds})});
  result.real = code_.Value(spv::OpSelect, TypeId(type), {takes_second, second, first});
}

}  // namespace shaderlog::spirv
