#include "lib/spirv/logpoints/assignments.h"

#include <algorithm>

#include "lib/spirv/logpoints/variable_reader.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {
namespace {

bool IsSmall(const DataType& type, size_t& budget) {
  if (type.kind <= DataType::kScalar) return std::exchange(budget, budget == 0 ? 0 : budget - 1) != 0;
  if (!type.length || *type.length == 0) return false;
  for (uint32_t index = 0; index < *type.length; ++index) {
    if (!IsSmall(type.Part(index), budget)) return false;
  }
  return true;
}

bool IsShownWhole(const Variable& variable) {
  size_t scalars = 16;
  return variable.kind <= Variable::Kind::kGlobal && IsSmall(*variable.type, scalars);
}

// Returns the name of the variable that an index is read from, or an empty one.
std::string NameOfIndex(Variables& variables, const ProgramPoint& point, std::span<const Variable> scope,
                        Id index) {
  const Instruction definition = variables.map().module().Definition(index);
  for (const Variable& variable : scope) {
    if (variable.type->kind != DataType::kScalar) continue;
    const std::optional<Location> location = variables.Locate(variable, {}, point);
    if (location && location->path.empty() &&
        location->id == (definition.op() == spv::OpLoad && location->is_in_memory ? definition[2] : index))
      return variable.name;
  }
  return "";
}

std::string NameOfTarget(Variables& variables, const ProgramPoint& point, std::span<const Variable> scope,
                         const Variable& variable, Id pointer) {
  const Module& module = variables.map().module();
  const PointerPath path(module, pointer);
  VariablePart part(variable);
  for (const PointerPath::Link& link : std::span(path.links).subspan(variable.member ? 1 : 0)) {
    const std::optional<uint32_t> constant = module.Constant(link.index);
    if (part.type->kind <= DataType::kScalar || constant.value_or(0) >= part.length().value_or(~0U)) break;
    const std::string container = part.name;
    part = part.At(constant.value_or(0));
    if (!constant)
      part.name = fmt::format("{}[{}]", container, NameOfIndex(variables, point, scope, link.index));
  }
  return part.name;
}

}  // namespace

bool Assigns(Variables& variables, const MappedFunction& function, size_t at, const Variable& variable) {
  const Module& module = variables.map().module();
  const Instruction instruction = function.instructions[at];
  const std::span bindings = variables.LocalsOf(function).debug_values().BindingsOf(variable.debug_id);
  if (std::ranges::any_of(bindings,
                          [&](const auto& binding) { return binding.at == at && !binding.is_in_memory; }))
    return true;
  if (ValueOf(module, instruction) == variable.id) return !IsVariable(instruction.op());
  return std::ranges::any_of(AccessesOf(module, instruction), [&](const Access& access) {
    if (!access.IsWrite() && !(access.kind == Access::kArgument && variable.is_local())) return false;
    const PointerPath path(module, access.pointer);
    if (variable.member &&
        (path.links.empty() || module.Constant(path.links.front().index) != variable.member))
      return false;
    return path.root == variable.id ||
           std::ranges::count(bindings, path.root, &DebugValues::Binding::id) != 0;
  });
}

std::vector<Variable> AssignedAt(Variables& variables, const Stop& stop, std::span<const Variable> scope) {
  const MappedFunction& function = *stop.point.function;
  std::vector<Variable> assigned;
  for (const size_t at : stop.code) {
    const Instruction instruction = function.instructions[at];
    for (const Variable& variable : scope) {
      if (!Assigns(variables, function, at, variable)) continue;
      Variable shown = variable;
      if (instruction.op() == spv::OpStore && !IsShownWhole(variable)) {
        shown = variables.OfId(instruction[1], stop.point);
        shown.name = NameOfTarget(variables, stop.point, scope, variable, instruction[0]);
      }
      std::erase_if(assigned, [&](const Variable& earlier) {
        return earlier.name == shown.name && !shown.name.ends_with("[]");
      });
      assigned.push_back(std::move(shown));
    }
  }
  return assigned;
}

std::vector<Variable> FinalResultsAt(Variables& variables, const Stop& stop) {
  std::vector<Variable> results;
  for (const size_t at : stop.code) {
    const Instruction instruction = stop.point.function->instructions[at];
    const std::optional<Id> id = ValueOf(variables.map().module(), instruction);
    if (!id || variables.map().debug_set().OpOf(instruction)) continue;
    std::erase_if(results, [&](const Variable& earlier) {
      return std::ranges::count(instruction.From(2), earlier.id) != 0;
    });
    if (Variable result = variables.OfId(*id, stop.point); result.type->kind != DataType::kOpaque)
      results.push_back(std::move(result));
  }
  return results;
}

}  // namespace shaderlog::spirv
