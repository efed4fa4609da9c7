#include "lib/debugger/evaluation.h"

#include <algorithm>
#include <bit>

#include "lib/expression/operand.h"

namespace shaderlog::debugger {
namespace {

constexpr size_t kMaxTestedScalars = 4096;

struct Number {
  ValueType type = ValueType::kInteger;
  bool is_literal = false;
  WideInteger integer = 0;
  double real = 0;
  std::string problem;  // Why it has no value. As in --where, `a && b` may still have one.
};

Number NumberOf(const Scalar& scalar) {
  const ArgumentType type = scalar.type();
  if (type.kind == ScalarKind::kFloat)
    return {.type = type.bits == 64 ? ValueType::kDouble : ValueType::kFloat, .real = scalar.AsFloat()};
  return {.integer = type.kind == ScalarKind::kSigned ? WideInteger{scalar.AsSigned()} : scalar.AsUnsigned()};
}

Number NumberOf(const Value& scalar) {
  const Reading reading = scalar.Read();
  if (reading.scalar) return NumberOf(*reading.scalar);
  return {.problem = fmt::format("'{}' is {}", scalar.name(), DescribeAbsence(reading.why_absent))};
}

Scalar ScalarOf(const Number& number, bool is_boolean) {
  const auto of = [](ScalarKind kind, uint8_t bits, auto value) {
    return Scalar({kind, bits}, std::bit_cast<std::array<uint32_t, sizeof(value) / 4>>(value), 0);
  };
  if (is_boolean) return of(ScalarKind::kBool, 32, static_cast<uint32_t>(number.integer));
  if (number.type == ValueType::kFloat) return of(ScalarKind::kFloat, 32, static_cast<float>(number.real));
  if (number.type == ValueType::kDouble) return of(ScalarKind::kFloat, 64, number.real);
  if (number.integer == static_cast<int64_t>(number.integer))
    return of(ScalarKind::kSigned, 64, static_cast<int64_t>(number.integer));
  if (number.integer == static_cast<uint64_t>(number.integer))
    return of(ScalarKind::kUnsigned, 64, static_cast<uint64_t>(number.integer));
  return of(ScalarKind::kFloat, 64, static_cast<double>(number.integer));
}

void Load(const Number& number, Operand& operand) {
  operand.size = 1;
  operand.type = number.type;
  operand.is_literal = number.is_literal;
  operand.integers[0] = number.integer;
  operand.reals[0] = number.real;
  operand.known.fill(number.problem.empty() ? 1 : 0);
}

// For an operation with one operand, that is both `left` and `right`.
Number Apply(Operation operation, const Number& left, const Number& right) {
  const ValueType type = ResultType(operation, {left.type, left.is_literal}, {right.type, right.is_literal});
  if (type == ValueType::kUndefined) Fail("a bit operator takes only integers");
  Operand result, other;
  Load(left, result);
  Load(right, other);
  if (OperandsOf(operation) == 1) {
    ApplyUnary(operation, result);
  } else {
    ApplyBinary(operation, type, result, other);
  }
  Number number{type, left.is_literal && right.is_literal, result.integers[0], result.reals[0]};
  if (result.known[0] != 0) return number;
  number.problem = !left.problem.empty()    ? left.problem
                   : !right.problem.empty() ? right.problem
                                            : "it divides by zero, or shifts too far";
  return number;
}

std::optional<uint64_t> FieldOf(const Frame& frame, const std::string& name) {
  if (name == "line") return frame.line();
  const Replay& replay = frame.replay();
  const Trace& trace = replay.trace();
  const Expression expression{{{Operation::kName, name}}};
  const auto source =
      Bind(expression, replay.code().definitions(), *replay.InstructionAt(0).site).front().source;
  if (const auto* field = std::get_if<OriginField>(&source)) return trace.origin.**field;
  if (const auto* field = std::get_if<IdField>(&source)) return (*field)(trace.invocation.ids());
  return std::holds_alternative<KeyField>(source) ? std::optional(trace.invocation.key) : std::nullopt;
}

Number Calculate(const Frame& frame, const Expression& expression);

spirv::VariablePart ElementOf(const Frame& frame, const spirv::VariablePart& container,
                              std::string_view text) {
  const Number index = Calculate(frame, Expression::Parse(text));
  if (!index.problem.empty()) Fail<NoValue>("{}", index.problem);
  if (index.type != ValueType::kInteger) Fail("the index '{}' isn't an integer", text);
  if (index.integer < 0 || index.integer >= container.length().value_or(Memory::kUnknownIndex))
    Fail<NoValue>("'{}' has no element {}", container.name, TextOf(ScalarOf(index, false)));
  return container.At(static_cast<uint32_t>(index.integer));
}

Value FindPath(const Frame& frame, const std::string& path) {
  if (const std::optional<Value> root = frame.Find(spirv::RootOf(path))) {
    return root->WithPart(
        FollowPath(root->variable(), path, [&](const spirv::VariablePart& container, std::string_view index) {
          return ElementOf(frame, container, index);
        }));
  }
  if (const std::optional<uint64_t> field = FieldOf(frame, path))
    return {path, ScalarOf({.integer = *field}, false)};
  Fail<NoValue>("{}", DescribeUnknownName(spirv::RootOf(path), frame.scope()));
}

// isnan and isinf take a whole variable, and hold if they hold for any number in it.
Number TestAny(Operation test, const Value& value) {
  Number passes;
  for (const Value& scalar : value.Scalars(kMaxTestedScalars)) {
    const Number number = NumberOf(scalar);
    if (number.problem.empty() || !value.is_composite())
      passes = Apply(Operation::kOr, passes, Apply(test, number, number));
  }
  return passes;
}

Number Dot(const Frame& frame, const Expression::Step& step) {
  const std::vector<Value> left = FindPath(frame, step.vectors[0]).Scalars();
  const std::vector<Value> right = FindPath(frame, step.vectors[1]).Scalars();
  if (left.size() != right.size()) Fail("'{}' and '{}' differ in size", step.vectors[0], step.vectors[1]);
  Number sum{.type = ValueType::kDouble, .is_literal = true};
  for (size_t i = 0; i < left.size(); ++i)
    sum = Apply(Operation::kAdd, sum, Apply(Operation::kMultiply, NumberOf(left[i]), NumberOf(right[i])));
  return sum;
}

Number Calculate(const Frame& frame, const Expression& expression) {
  std::vector<Number> stack;
  const std::vector<Expression::Step>& steps = expression.steps;
  for (size_t at = 0; at < steps.size(); ++at) {
    const Expression::Step& step = steps[at];
    if (step.operation == Operation::kInteger || step.operation == Operation::kReal) {
      stack.push_back({step.operation == Operation::kReal ? ValueType::kDouble : ValueType::kInteger, true,
                       step.integer, step.real});
    } else if (step.operation == Operation::kDot) {
      stack.push_back(Dot(frame, step));
    } else if (step.operation == Operation::kName && at + 1 < steps.size() &&
               IsFloatTest(steps[at + 1].operation)) {
      ++at;
      stack.push_back(TestAny(steps[at].operation, FindPath(frame, step.token)));
    } else if (step.operation == Operation::kName) {
      const Value value = FindPath(frame, step.token);
      if (value.is_composite()) Fail("'{}' is more than one number; choose a part of it", step.token);
      stack.push_back(NumberOf(value));
    } else {
      const Number right = stack.back();
      stack.resize(stack.size() + 1 - OperandsOf(step.operation));
      stack.back() = Apply(step.operation, stack.back(), right);
    }
  }
  return stack.back();
}

}  // namespace

Value Evaluate(const Frame& frame, const Expression& expression, std::string_view text) {
  const Operation last = expression.steps.back().operation;
  if (last == Operation::kName) return FindPath(frame, expression.steps.back().token);
  const Number number = Calculate(frame, expression);
  if (!number.problem.empty()) Fail<NoValue>("{}", number.problem);
  const bool is_boolean = last == Operation::kNot || IsFloatTest(last) || last >= Operation::kEqual;
  return {std::string(Trim(text)), ScalarOf(number, is_boolean)};
}

Value Evaluate(const Frame& frame, std::string_view text) {
  return Evaluate(frame, Expression::Parse(text), text);
}

bool Holds(const Frame& frame, const Expression& condition) {
  const Number number = Calculate(frame, condition);
  if (!number.problem.empty()) Fail<NoValue>("{}", number.problem);
  return number.type == ValueType::kInteger ? number.integer != 0 : number.real != 0;
}

std::vector<std::string> RootsOf(const Expression& expression) {
  std::vector<std::string> roots;
  for (const Expression::Step& step : expression.steps) {
    if (step.operation == Operation::kName) roots.emplace_back(spirv::RootOf(step.token));
    if (step.operation != Operation::kDot) continue;
    for (const std::string& vector : step.vectors) roots.emplace_back(spirv::RootOf(vector));
  }
  return roots;
}

}  // namespace shaderlog::debugger
