#include "lib/spirv/logpoints/evaluator.h"

#include <algorithm>
#include <charconv>

#include "lib/spirv/logpoints/invocation_fields.h"

namespace shaderlog::spirv {
Evaluator::Evaluator(Builder& code, Logger& logger, Variables& variables, const ProgramPoint& point,
                     std::vector<Variable> scope)
    : code_(code),
      logger_(logger),
      variables_(variables),
      point_(point),
      scope_(std::move(scope)),
      reader_(code, variables, logger.push_block(), point),
      arithmetic_(code) {}

std::optional<Variable> Evaluator::FindVariable(std::string_view name) {
  if (const auto named = std::ranges::find(scope_, name, &Variable::name); named != scope_.end())
    return *named;
  Id id = 0;
  const bool is_id =
      name.starts_with('%') && std::from_chars(name.begin() + 1, name.end(), id).ptr == name.end();
  return is_id ? variables_.OfId(id, point_) : variables_.FindDropped(name, point_);
}

std::optional<VariablePart> Evaluator::Find(std::string_view path) {
  const std::string_view root = RootOf(path);
  const std::optional<Variable> variable = FindVariable(root);
  if (!variable) return std::nullopt;
  return FollowPath(*variable, path, [&](VariablePart container, std::string_view index) {
    return ElementOf(std::move(container), index);
  });
}

VariablePart Evaluator::ElementOf(VariablePart container, std::string_view index) {
  const Expression expression = Expression::Parse(index);
  const Expression::Step& first = expression.steps.front();
  if (expression.steps.size() == 1 && first.operation == Operation::kInteger && container.length()) {
    if (first.integer >= *container.length())
      Fail("'{}' has only {}", container.name, Counted(*container.length(), "element"));
    return container.At(static_cast<uint32_t>(first.integer));
  }
  const Number number = Evaluate(expression);
  if (number.type != ValueType::kInteger) Fail("the index '{}' isn't an integer", index);
  if (!container.swizzle.empty()) Fail("'{}' is a swizzle, and takes only a constant index", container.name);
  return reader_.ElementOf(std::move(container), number);
}

std::vector<Number> Evaluator::NumbersIn(std::string_view path) {
  std::vector<Number> numbers;
  if (const std::optional<VariablePart> part = Find(path)) {
    AddNumbers(*part, numbers);
  } else if (std::optional<Number> field = EmitField(code_, logger_, path)) {
    numbers.push_back(std::move(*field));
  } else {
    Fail("{}", DescribeUnknownName(RootOf(path), scope_));
  }
  if (numbers.empty()) Fail("'{}' holds no number", path);
  return numbers;
}

void Evaluator::AddNumbers(const VariablePart& part, std::vector<Number>& numbers) {
  if (part.type->kind > DataType::kScalar) {
    if (!part.length()) Fail("'{}' has no known length", part.name);
    for (uint32_t index = 0; index < *part.length(); ++index) AddNumbers(part.At(index), numbers);
    return;
  }
  const std::optional<ScalarWords> scalar = reader_.Read(part);
  if (!scalar) Fail("'{}' is optimized out", part.name);
  numbers.push_back(arithmetic_.FromWords(*scalar));
  numbers.back().requirements = part.requirements;
}

// isnan and isinf take a whole variable, and hold if they hold for any number in it.
Number Evaluator::TestAny(Operation test, std::string_view path) {
  Number passes{.integer = arithmetic_.wide().Constant(0)};
  for (const Number& number : NumbersIn(path))
    passes = arithmetic_.Apply(Operation::kOr, passes, arithmetic_.Apply(test, number));
  return passes;
}

Number Evaluator::EvaluateDot(const Expression::Step& step) {
  const std::vector<Number> left = NumbersIn(step.vectors[0]);
  const std::vector<Number> right = NumbersIn(step.vectors[1]);
  if (left.size() != right.size()) Fail("'{}' and '{}' differ in size", step.vectors[0], step.vectors[1]);
  Number sum = arithmetic_.Literal(0);
  for (size_t i = 0; i < left.size(); ++i)
    sum = arithmetic_.Apply(Operation::kAdd, sum, arithmetic_.Apply(Operation::kMultiply, left[i], right[i]));
  return sum;
}

Number Evaluator::Evaluate(const Expression& expression) {
  std::vector<Number> stack;
  const std::vector<Expression::Step>& steps = expression.steps;
  for (size_t at = 0; at < steps.size(); ++at) {
    const Expression::Step& step = steps[at];
    if (step.operation == Operation::kInteger) {
      stack.push_back({.integer = arithmetic_.wide().Constant(step.integer)});
    } else if (step.operation == Operation::kReal) {
      stack.push_back(arithmetic_.Literal(step.real));
    } else if (step.operation == Operation::kDot) {
      stack.push_back(EvaluateDot(step));
    } else if (step.operation == Operation::kName && at + 1 < steps.size() &&
               IsFloatTest(steps[at + 1].operation)) {
      ++at;
      stack.push_back(TestAny(steps[at].operation, step.token));
    } else if (step.operation == Operation::kName) {
      const std::vector<Number> numbers = NumbersIn(step.token);
      if (numbers.size() != 1) Fail("'{}' is more than one number; choose a part of it", step.token);
      stack.push_back(numbers.front());
    } else if (OperandsOf(step.operation) == 1) {
      stack.back() = arithmetic_.Apply(step.operation, stack.back());
    } else {
      const Number right = std::move(stack.back());
      stack.pop_back();
      stack.back() = arithmetic_.Apply(step.operation, stack.back(), right);
    }
  }
  return stack.back();
}

}  // namespace shaderlog::spirv
