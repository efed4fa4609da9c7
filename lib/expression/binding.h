// Binds an expression to one site: finds where each name's value is, and the type of each step.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "lib/expression/component.h"
#include "lib/expression/expression.h"

namespace shaderlog {

// The type of a step. Booleans are integers. A step is undefined if the site lacks a name that it uses, or if
// it applies a bit operator to a float.
enum class ValueType : uint8_t { kUndefined, kInteger, kFloat, kDouble };

using OriginField = std::optional<uint64_t> Origin::*;
using IdField = std::optional<uint64_t> (*)(const InvocationIds&);
// Stands for the invocation key itself.
struct KeyField {};

// A vector that is the operand of isnan or isinf. The test holds if it holds for any component.
struct TestedVector {
  std::vector<Component> components;
  Operation test{};
};

// The pairs of components whose products are summed.
using DotProduct = std::vector<std::pair<Component, Component>>;

// Where a name's value comes from. A uint64_t is a constant, which all the site's records share.
using Source = std::variant<std::monostate, uint64_t, OriginField, KeyField, IdField, Component, TestedVector,
                            DotProduct>;

struct BoundStep {
  ValueType type = ValueType::kUndefined;
  bool is_literal = false;  // A step with no name in it is rounded to match a 32-bit float operand.
  Source source;
};

// For an operation with one operand, that is both `left` and `right`.
ValueType ResultType(Operation operation, const BoundStep& left, const BoundStep& right);

// Returns a BoundStep for each of the expression's steps.
std::vector<BoundStep> Bind(const Expression& expression, const Definitions& definitions, const Site& site);

// Whether a name is a field, such as "thread", or the start of one, such as "global".
bool IsFieldName(std::string_view name);

// Returns the name by which an expression reaches the fragment field "depth" or "primitive". In a run that
// has an argument of that name, the name is the argument's alone, and the field is "fragment.NAME".
std::string NameOfFragmentField(const std::string& field, const Definitions& definitions);

// Checks that every step of an expression is defined at some site, so that a misspelt name gets an error
// rather than an empty answer. The expression must outlive the check.
class MeaningCheck {
 public:
  explicit MeaningCheck(const Expression& expression)
      : expression_(expression), is_defined_(expression.steps.size()) {}

  void AddSites(const Definitions& definitions);
  bool passed() const;
  // Says which step is undefined, and lists the names that exist. Call it only if passed() is false.
  std::string Problem() const;

 private:
  const Expression& expression_;
  std::vector<bool> is_defined_;  // By step.
  std::set<std::string> argument_names_;
  std::set<size_t> field_numbers_;
  std::set<std::string> fragment_fields_;
};

}  // namespace shaderlog
