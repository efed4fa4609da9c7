#include "lib/spirv/logpoints/evaluator.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "lib/spirv/logpoints/invocation_fields.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxListedVariables = 48;

// Returns the offset of the bracket that closes the one at the start.
size_t FindClosingBracket(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '[') - static_cast<int>(text[at] == ']');
    if (depth == 0) return at;
  }
  Fail("a '[' isn't closed");
}

VariablePart SwizzleOf(VariablePart vector, std::string_view letters) {
  std::vector<uint32_t> chosen;
  for (const char letter : letters) {
    const size_t found = std::string_view("xyzwrgbastpq").find(letter);
    const auto index = static_cast<uint32_t>(found % 4);
    if (found == std::string_view::npos || index >= vector.length() || letters.size() > 4)
      Fail("'{}' is {}, and has no '.{}'", vector.name, vector.type->name, letters);
    chosen.push_back(index);
  }
  if (chosen.size() == 1) return vector.At(chosen.front());
  if (!vector.swizzle.empty()) {
    for (uint32_t& index : chosen) index = vector.swizzle[index];
  }
  vector.swizzle = std::move(chosen);
  return vector;
}

VariablePart FieldOf(const VariablePart& part, std::string_view field) {
  if (part.type->kind == DataType::kVector && !field.empty()) return SwizzleOf(part, field);
  const std::vector<DataType::Member>& members = part.type->members;
  const auto member = std::ranges::find(members, field, &DataType::Member::name);
  if (member != members.end()) return part.At(static_cast<uint32_t>(member - members.begin()));
  std::vector<std::string_view> names;
  for (const DataType::Member& known :
       std::span(members).first(std::min(members.size(), kMaxListedVariables)))
    names.emplace_back(known.name);
  Fail("'{}' is {}, and has no '.{}'{}", part.name, part.type->name, field,
       names.empty() ? "" : "; it has " + Join(names, ", "));
}

}  // namespace

std::string DescribeUnknownName(std::string_view name, std::span<const Variable> known) {
  std::set<std::string_view> seen;
  std::vector<std::string_view> names;
  for (const Variable& variable : known) {
    if (seen.insert(variable.name).second) names.emplace_back(variable.name);
  }
  if (names.size() > kMaxListedVariables) {
    names.resize(kMaxListedVariables);
    names.emplace_back("and more, which 'shaderlog variables' lists");
  }
  return fmt::format("no variable '{}' is in scope; {}", name,
                     names.empty() ? "there is none" : "there are " + Join(names, ", "));
}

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
  VariablePart part(*variable);
  // A variable that is optimized out may have lost its type too.
  const bool has_type = part.type->kind != DataType::kOpaque || part.variable.id != 0;
  for (std::string_view rest = path.substr(root.size()); has_type && !rest.empty();) {
    if (rest[0] != '[' && rest[0] != '.') Fail("'{}' isn't a variable or a part of one", path);
    const size_t length = rest[0] == '[' ? FindClosingBracket(rest) + 1 : RootOf(rest.substr(1)).size() + 1;
    part = rest[0] == '[' ? ElementOf(part, rest.substr(1, length - 2))
                          : FieldOf(part, rest.substr(1, length - 1));
    rest.remove_prefix(length);
    part.name = path.substr(0, path.size() - rest.size());
  }
  part.name = path;
  return part;
}

VariablePart Evaluator::ElementOf(VariablePart container, std::string_view index) {
  if (container.type->element == nullptr)
    Fail("'{}' is {}, and has no elements", container.name, container.type->name);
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
