#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/debugger/frame.h"
#include "lib/debugger/recording.h"
#include "viewer-cli/dap/handles.h"
#include "viewer-cli/dap/request.h"

namespace shaderlog::cli::dap {

// One frame of one thread's stack.
struct StackLevel {
  debugger::Frame In(const debugger::Recording& recording) const;

  debugger::ThreadIndex thread = 0;
  debugger::Moment moment = 0;
  size_t level = 0;
};

// The scopes and variables of one stop. Children are read only when the editor asks for them. The recording
// must outlive it.
class VariableTree {
 public:
  explicit VariableTree(const debugger::Recording& recording) : recording_(recording) {}

  Json ScopesOf(const StackLevel& where, const std::optional<debugger::Value>& returned);
  // Answers `variables`.
  Json List(const Arguments& arguments);
  // Returns the body of the response to `evaluate`.
  Json ResultOf(const debugger::Value& value);
  // Returns the expression for a child that was listed, if it has one.
  std::optional<std::string> ExpressionOf(int32_t reference, const std::string& name);
  void Clear() { parents_.Clear(); }

 private:
  // A value belongs to the selected frame, or else no expression there names it.
  enum class Naming : bool { kNone, kByExpression };

  struct Parent {
    size_t size = 0;
    bool is_indexed = false;
    std::function<Json(size_t)> child;
    std::map<std::string, std::string> expressions;
  };

  // Gives a scope or a variable its children.
  Json WithChildren(Json item, Parent parent);
  Parent ParentOf(std::vector<debugger::Value> values, Naming naming);
  Json Describe(std::string_view name, const debugger::Value& value, Naming naming);
  Json DescribeAcrossLanes(const StackLevel& where, const std::vector<debugger::ThreadIndex>& lanes,
                           const std::string& name);
  std::optional<debugger::Value> ValueInLane(const StackLevel& where, debugger::ThreadIndex lane,
                                             const std::string& name) const;

  const debugger::Recording& recording_;
  Handles<Parent> parents_{"variable"};
};

}  // namespace shaderlog::cli::dap
