// What an expression's names mean at one site, and the type that each of its steps has there.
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

// Truth is an integer. A step is undefined at a site that lacks a name in it, or gives a bit operator a
// float.
enum class ValueType : uint8_t { kUndefined, kInteger, kFloat, kDouble };

using OriginField = std::optional<uint64_t> Origin::*;
using IdField = std::optional<uint64_t> (*)(const InvocationIds&);
// The invocation key as it is.
struct KeyField {};

// A whole vector under isnan or isinf, which holds if it does for any component.
struct TestedVector {
  std::vector<Component> components;
  Operation test{};
};

// Where a name's value is. A number is the same for all the site's records.
using Source =
    std::variant<std::monostate, uint64_t, OriginField, KeyField, IdField, Component, TestedVector>;

struct BoundStep {
  ValueType type = ValueType::kUndefined;
  bool is_literal = false;  // It has no name in it, and adapts to a 32-bit float that it meets.
  Source source;
};

// One for each of the expression's steps.
std::vector<BoundStep> Bind(const Expression& expression, const Site& site, Stage stage);

// Finds the part of an expression that means nothing at any site. The expression must outlive it.
class MeaningCheck {
 public:
  explicit MeaningCheck(const Expression& expression)
      : expression_(expression), is_defined_(expression.steps.size()) {}

  void AddSites(const Definitions& definitions);
  bool passed() const;
  // For a check that hasn't passed: where it failed, and the names that there are.
  std::string Problem() const;

 private:
  const Expression& expression_;
  std::vector<bool> is_defined_;  // By step.
  std::set<std::string> argument_names_;
  std::set<size_t> field_numbers_;
};

}  // namespace shaderlog
