#include "lib/spirv/debug/variables.h"

#include <algorithm>
#include <set>

#include "lib/spirv/debug/globals.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {

Variables::Variables(const SourceMap& map, EntryPoint entry)
    : map_(map),
      module_(map.module()),
      entry_(entry),
      names_(module_),
      types_(module_, names_),
      functions_(map.FunctionsOf(entry)),
      globals_(GlobalsOf(module_, entry, names_, types_)) {}

const MappedFunction& Variables::entry_function() const {
  const auto found = std::ranges::find(functions_, entry_.function(), &MappedFunction::id);
  if (found == functions_.end()) Fail("the entry point has no body");
  return **found;
}

const Locals& Variables::LocalsOf(const MappedFunction& function) {
  return locals_.try_emplace(&function, map_, function, names_, types_).first->second;
}

std::vector<Variable> Variables::InScope(const ProgramPoint& point) {
  std::vector<Variable> variables = LocalsOf(*point.function).InScope(point);
  std::set<std::string> names;
  for (const Variable& local : variables) names.insert(local.name);
  for (const Variable& global : globals_) {
    if (names.insert(global.name).second) variables.push_back(global);
  }
  return variables;
}

std::optional<Variable> Variables::FindDropped(std::string_view name, const ProgramPoint& point) {
  if (map_.OutlineOf(point.position.file).Find(name, point.position.line) == nullptr) return std::nullopt;
  return Variable{std::string(name), Variable::Kind::kGlobal, &types_.Of(0)};
}

Variable Variables::OfId(Id id, const ProgramPoint& point) {
  const auto global =
      std::ranges::find_if(globals_, [&](const Variable& one) { return one.id == id && !one.member; });
  Variable variable = global != globals_.end() ? *global : Variable{.type = &types_.Of(0)};
  variable.name = fmt::format("%{}", id);
  const std::optional<Instruction> definition = module_.FindDefinition(id);
  if (global != globals_.end() || !definition || !ValueOf(module_, *definition) || !IsComputed(id, point))
    return variable;
  variable.id = id;
  variable.type =
      &types_.Of(definition->op() == spv::OpVariable && !module_.IsGlobal(id) ? module_.TypeOf(id)[2]
                                                                              : (*definition)[0]);
  return variable;
}

bool Variables::IsComputed(Id id, const ProgramPoint& point) const {
  const std::optional<size_t> at = point.function->IndexOf(module_.Definition(id));
  return at ? point.function->flow.AlwaysPrecedes(*at, point.before) : module_.IsGlobal(id);
}

std::optional<Location> Variables::Locate(const Variable& variable, std::span<const uint32_t> path,
                                          const ProgramPoint& point) {
  if (variable.debug_id != 0) return LocalsOf(*point.function).debug_values().Locate(variable, path, point);
  if (variable.id == 0 || !IsComputed(variable.id, point)) return std::nullopt;
  const Instruction type = module_.TypeOf(variable.id);
  Location location{variable.id, IsPointerType(type) && type[1] != spv::StorageClassPhysicalStorageBuffer};
  if (variable.member) location.path.push_back(*variable.member);
  location.path.insert(location.path.end(), path.begin(), path.end());
  return location;
}

}  // namespace shaderlog::spirv
