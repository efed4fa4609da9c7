#include "lib/spirv/logpoints/placement.h"

#include <algorithm>

#include "lib/spirv/logpoints/assignments.h"
#include "lib/spirv/logpoints/evaluator.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

Placement PlacementAt(Variables& variables, const ProgramPoint& point) {
  return {point, {std::string(point.position.file), point.position.line}, variables.InScope(point)};
}

// A parameter counts as coming just ahead of the first block's body.
Stop StopAfter(const MappedFunction& function, size_t at) {
  const ControlFlow::Block& block = function.flow.blocks()[function.flow.BlockOf(at)];
  Stop stop{{&function, std::clamp(at + 1, block.body, block.tail), function.positions[at]}, {at}};
  if (at < block.body && !function.code.empty() && block.label == function.flow.blocks().front().label)
    stop.point.position = function.positions[function.code.front()];
  return stop;
}

bool IsReachable(const MappedFunction& function, size_t at) {
  return function.flow.blocks()[function.flow.BlockOf(at)].is_reachable;
}

std::vector<Placement> PlaceOnLine(Variables& variables, const MappedFunction& function, const CodeLine& line,
                                   bool has_values) {
  std::vector<Placement> placements;
  if (!has_values) {
    for (const Stop& stop : StopsAfterEachStretch(variables.map(), function, line)) {
      Placement placement = PlacementAt(variables, stop.point);
      placement.implied = AssignedAt(variables, stop, placement.scope);
      if (!placement.implied.empty()) placements.push_back(std::move(placement));
    }
  }
  if (placements.empty()) {
    for (const Stop& stop : StopsOnLeaving(variables.map(), function, line)) {
      placements.push_back(PlacementAt(variables, stop.point));
      if (!has_values) placements.back().implied = FinalResultsAt(variables, stop);
    }
  }
  for (Placement& placement : placements) placement.source.line = line.line;
  return placements;
}

std::vector<Placement> PlaceAtResult(Variables& variables, const Logpoint& logpoint) {
  const Module& module = variables.map().module();
  const std::optional<Instruction> definition = module.FindDefinition(logpoint.number);
  if (!definition || !ValueOf(module, *definition) || module.IsGlobal(logpoint.number))
    Fail("%{} isn't the result of an instruction in a function; spirv-dis --raw-id shows those that are",
         logpoint.number);
  for (const MappedFunction* function : variables.functions()) {
    const std::optional<size_t> at = function->IndexOf(*definition);
    if (!at || !IsReachable(*function, *at)) continue;
    Placement placement = PlacementAt(variables, StopAfter(*function, *at).point);
    if (logpoint.values.empty()) placement.implied = {variables.OfId(logpoint.number, placement.point)};
    return {std::move(placement)};
  }
  return {};
}

// Places a logpoint wherever the variables of one name get a value.
class StorePlacer {
 public:
  StorePlacer(Variables& variables, const Logpoint& logpoint)
      : variables_(variables), path_(logpoint.values.front().text), name_(RootOf(path_)) {}

  std::vector<Placement> Place() {
    std::vector<Variable> known;
    for (const MappedFunction* function : variables_.functions()) {
      for (const Variable& local : variables_.LocalsOf(*function).All()) {
        known.push_back(local);
        if (local.name == name_) AddStores(*function, local);
      }
    }
    for (const Variable& global : variables_.globals()) {
      known.push_back(global);
      if (global.name != name_) continue;
      const size_t before = placements_.size();
      for (const MappedFunction* function : variables_.functions()) AddStores(*function, global);
      // One that the shader only reads has its value from the start.
      if (placements_.size() == before) Add(StopAfter(variables_.entry_function(), 0), global);
    }
    if (std::ranges::count(known, name_, &Variable::name) == 0) Fail("{}", DescribeUnknownName(name_, known));
    if (placements_.empty()) Fail("'{}' is optimized out, or never assigned", name_);
    return std::move(placements_);
  }

 private:
  void AddStores(const MappedFunction& function, const Variable& variable) {
    if (variable.kind == Variable::Kind::kParameter && IsParameterOf(function, variable))
      Add(StopAfter(function, 0), variable);
    for (size_t at = function.flow.blocks().front().label; at < function.instructions.size(); ++at) {
      // With lines, a DebugValue that has none is that of a phi.
      const bool is_of_phi = variable.debug_id != 0 && function.positions[at].line == 0;
      if (!is_of_phi && IsReachable(function, at) && Assigns(variables_, function, at, variable))
        Add(StopAfter(function, at), variable);
    }
  }

  bool IsParameterOf(const MappedFunction& function, const Variable& variable) {
    const auto is_parameter = [&](Id id) {
      return id != 0 && variables_.map().module().Definition(id).op() == spv::OpFunctionParameter;
    };
    const std::span bindings = variables_.LocalsOf(function).debug_values().BindingsOf(variable.debug_id);
    return is_parameter(variable.id) ||
           (!bindings.empty() && bindings.front().is_in_memory && is_parameter(bindings.front().id));
  }

  void Add(const Stop& stop, const Variable& variable) {
    Placement placement = PlacementAt(variables_, stop.point);
    if (path_ == name_) {
      std::erase_if(placement.scope, [&](const Variable& other) { return other.name == name_; });
      placement.scope.push_back(variable);
      for (Variable& assigned : AssignedAt(variables_, stop, placement.scope)) {
        if (RootOf(assigned.name) == name_) placement.implied.push_back(std::move(assigned));
      }
      placement.replaced_values = placement.implied.empty() ? 0 : 1;
    }
    placement.scope.insert(placement.scope.begin(), variable);
    placements_.push_back(std::move(placement));
  }

  Variables& variables_;
  std::string_view path_, name_;
  std::vector<Placement> placements_;
};

}  // namespace

std::vector<Placement> Place(Variables& variables, const Logpoint& logpoint) {
  if (logpoint.place == Logpoint::Place::kResult) return PlaceAtResult(variables, logpoint);
  if (logpoint.place == Logpoint::Place::kStores) return StorePlacer(variables, logpoint).Place();
  std::vector<Placement> placements;
  for (const CodeLine& line : FindCodeLines(variables.map(), logpoint.where, logpoint.number)) {
    for (const MappedFunction* function : variables.functions())
      std::ranges::move(PlaceOnLine(variables, *function, line, !logpoint.values.empty()),
                        std::back_inserter(placements));
  }
  return placements;
}

}  // namespace shaderlog::spirv
