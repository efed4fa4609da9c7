#include "lib/spirv/logpoints/printable.h"

#include <algorithm>

#include "lib/spirv/logpoints/placement.h"

namespace shaderlog::spirv {
namespace {

PrintableVariable Summarize(const Variable& variable) {
  PrintableVariable printable{.name = variable.name,
                              .type = variable.type->kind == DataType::kOpaque ? "" : variable.type->name,
                              .kind = kVariableKindNames[variable.kind],
                              .declared = {std::string(variable.declared.file), variable.declared.line},
                              .problem = variable.obstacle};
  if (variable.declaration != nullptr)
    printable.declared.line = static_cast<uint32_t>(variable.declaration->scope.first);
  const DataType* element = variable.type;
  while (element->kind == DataType::kArray) element = element->element;
  for (const DataType::Member& member : element->members) printable.members.push_back(member.name);
  return printable;
}

// Counts how many of a variable's first scalars have a value at a point.
class ValueCounter {
 public:
  ValueCounter(Variables& variables, const Variable& variable, const ProgramPoint& point)
      : variables_(variables), variable_(variable), point_(point) {
    Count(*variable.type);
  }

  std::string Problem() const {
    return missing_ == 0 ? "" : present_ == 0 ? "optimized out" : "partly optimized out";
  }

 private:
  static constexpr size_t kMaxVisits = 256;

  void Count(const DataType& type) {
    ++visits_;
    if (type.kind <= DataType::kScalar) ++(variables_.Locate(variable_, path_, point_) ? present_ : missing_);
    for (uint32_t index = 0; index < type.length.value_or(0) && visits_ < kMaxVisits; ++index) {
      path_.push_back(index);
      Count(type.Part(index));
      path_.pop_back();
    }
  }

  Variables& variables_;
  const Variable& variable_;
  const ProgramPoint& point_;
  std::vector<uint32_t> path_;
  size_t visits_ = 0, present_ = 0, missing_ = 0;
};

}  // namespace

std::vector<PrintableVariable> ListVariables(const Module& module, EntryPoint entry) {
  const SourceMap map(module);
  Variables variables(map, entry);
  std::vector<PrintableVariable> listed;
  std::ranges::transform(variables.globals(), std::back_inserter(listed), Summarize);
  for (const MappedFunction* function : variables.functions())
    std::ranges::transform(variables.LocalsOf(*function).All(), std::back_inserter(listed), Summarize);
  std::ranges::stable_sort(listed, {}, [](const PrintableVariable& one) {
    return std::tie(one.declared.file, one.declared.line);
  });
  return listed;
}

std::optional<LineVariables> ListVariablesAt(const Module& module, EntryPoint entry, const Logpoint& place) {
  const SourceMap map(module);
  Variables variables(map, entry);
  const std::vector<Placement> placements = Place(variables, place);
  if (placements.empty()) return std::nullopt;
  const Placement& last = placements.back();
  LineVariables listed{last.source};
  for (const Variable& result : last.implied) {
    if (!result.name.starts_with('%')) continue;
    listed.variables.push_back(Summarize(result));
    listed.variables.back().kind = "result";
  }
  for (const Variable& variable : last.scope) {
    PrintableVariable& printable = listed.variables.emplace_back(Summarize(variable));
    if (printable.problem.empty())
      printable.problem = ValueCounter(variables, variable, last.point).Problem();
  }
  return listed;
}

}  // namespace shaderlog::spirv
