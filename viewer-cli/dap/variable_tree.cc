#include "viewer-cli/dap/variable_tree.h"

#include <algorithm>

#include "viewer-cli/debugger/describe.h"

namespace shaderlog::cli::dap {
namespace {

using debugger::Value;

// How much of a value is shown beside its name.
constexpr size_t kSummaryScalars = 16, kSummaryLanes = 8, kSummaryScalarsOfLane = 4;
constexpr std::string_view kNotHere = "<doesn't get here>";

Json ScopeNamed(std::string_view name, bool is_expensive = false) {
  return {{"name", name}, {"expensive", is_expensive}};
}

}  // namespace

debugger::Frame StackLevel::In(const debugger::Recording& recording) const {
  return debugger::Frame::At(recording.ReplayOf(thread), moment).Stack().at(level);
}

Json VariableTree::ScopesOf(const StackLevel& where, const std::optional<Value>& returned) {
  std::vector<Value> locals, globals;
  for (Value& value : where.In(recording_).Variables())
    (value.variable().is_local() ? locals : globals).push_back(std::move(value));
  std::vector<std::string> names;
  for (const std::vector<Value>* values : {&locals, &globals})
    std::ranges::transform(*values, std::back_inserter(names), &Value::name);

  Parent own = ParentOf(std::move(locals), Naming::kByExpression);
  if (returned) {
    ++own.size;
    own.child = [this, result = *returned, local = own.child](size_t index) {
      return index == 0 ? Describe("(returned)", result, Naming::kNone) : local(index - 1);
    };
  }
  Json scopes =
      Json::array({WithChildren(ScopeNamed("Locals"), std::move(own)),
                   WithChildren(ScopeNamed("Globals"), ParentOf(std::move(globals), Naming::kByExpression))});
  scopes[0]["presentationHint"] = "locals";
  if (const std::vector<debugger::ThreadIndex> lanes = recording_.PeersOf(where.thread); lanes.size() > 1) {
    const auto across = [=, this](size_t index) { return DescribeAcrossLanes(where, lanes, names[index]); };
    scopes.push_back(WithChildren(ScopeNamed("Lanes", true), {names.size(), false, across}));
  }
  return scopes;
}

Json VariableTree::List(const Arguments& arguments) {
  Parent& parent = parents_[arguments.Integer("variablesReference")];
  const int32_t start = arguments.Integer("start", 0), count = arguments.Integer("count", 0);
  if (start < 0 || count < 0) Fail("'start' and 'count' can't be negative");
  const size_t end = count == 0 ? parent.size : std::min(parent.size, static_cast<size_t>(start) + count);
  const bool is_wanted = arguments.Text("filter", "") != (parent.is_indexed ? "named" : "indexed");
  Json variables = Json::array();
  for (size_t index = start; is_wanted && index < end; ++index) {
    variables.push_back(parent.child(index));
    if (const Arguments child(variables.back()); child.Has("evaluateName"))
      parent.expressions[child.Text("name")] = child.Text("evaluateName");
  }
  return {{"variables", std::move(variables)}};
}

Json VariableTree::ResultOf(const Value& value) {
  Json result = Describe("", value, Naming::kByExpression);
  result["result"] = Printable(value.Text());
  for (const char* field : {"name", "value", "evaluateName"}) result.erase(field);
  return result;
}

std::optional<std::string> VariableTree::ExpressionOf(int32_t reference, const std::string& name) {
  const std::map<std::string, std::string>& expressions = parents_[reference].expressions;
  const auto found = expressions.find(name);
  return found == expressions.end() ? std::nullopt : std::optional(found->second);
}

Json VariableTree::WithChildren(Json item, Parent parent) {
  item[parent.is_indexed ? "indexedVariables" : "namedVariables"] = parent.size;
  item["variablesReference"] = parents_.Add(std::move(parent));
  return item;
}

VariableTree::Parent VariableTree::ParentOf(std::vector<Value> values, Naming naming) {
  const size_t size = values.size();
  return {size, false, [this, list = std::move(values), naming](size_t index) {
            return Describe(list[index].name(), list[index], naming);
          }};
}

Json VariableTree::Describe(std::string_view name, const Value& value, Naming naming) {
  Json variable{{"name", Printable(name)},
                {"value", Printable(value.Text(kSummaryScalars))},
                {"type", Printable(value.TypeName())},
                {"variablesReference", 0}};
  if (naming == Naming::kByExpression) variable["evaluateName"] = value.name();
  std::vector<uint32_t> indices = value.is_composite() ? value.Indices() : std::vector<uint32_t>();
  const size_t size = indices.size();
  if (size == 0) return variable;
  const spirv::DataType::Kind kind = value.type().kind;
  auto child = [this, value, naming, kind, parts = std::move(indices)](size_t at) {
    const Value part = value.At(parts[at]);
    const std::string label = kind == spirv::DataType::kStruct ? value.type().members[parts[at]].name
                              : kind == spirv::DataType::kVector && at < 4
                                  ? part.name().substr(part.name().size() - 1)
                                  : fmt::format("[{}]", parts[at]);
    return Describe(label, part, naming);
  };
  return WithChildren(std::move(variable), {size, kind == spirv::DataType::kArray, std::move(child)});
}

Json VariableTree::DescribeAcrossLanes(const StackLevel& where,
                                       const std::vector<debugger::ThreadIndex>& lanes,
                                       const std::string& name) {
  std::vector<std::string> summary;
  for (const debugger::ThreadIndex lane : std::span(lanes).first(std::min(lanes.size(), kSummaryLanes))) {
    const std::optional<Value> value = ValueInLane(where, lane, name);
    summary.push_back(value ? value->Text(kSummaryScalarsOfLane) : "-");
  }
  if (lanes.size() > kSummaryLanes) summary.emplace_back("...");
  const auto child = [=, this](size_t index) -> Json {
    const std::string label = NameOfThread(recording_, lanes[index]);
    if (const std::optional<Value> value = ValueInLane(where, lanes[index], name))
      return Describe(label, *value, Naming::kNone);
    return {{"name", label}, {"value", kNotHere}, {"variablesReference", 0}};
  };
  return WithChildren({{"name", Printable(name)}, {"value", Printable(Join(summary, " | "))}},
                      {lanes.size(), true, child});
}

std::optional<Value> VariableTree::ValueInLane(const StackLevel& where, debugger::ThreadIndex lane,
                                               const std::string& name) const try {
  const debugger::Replay& replay = recording_.ReplayOf(lane);
  const std::optional<debugger::Moment> moment =
      lane == where.thread ? where.moment
                           : replay.MomentLike(recording_.ReplayOf(where.thread), where.moment);
  if (!moment) return std::nullopt;
  const std::vector<debugger::Frame> stack = debugger::Frame::At(replay, *moment).Stack();
  return where.level < stack.size() ? stack[where.level].Find(name) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Its trace lacks its start.
}

}  // namespace shaderlog::cli::dap
