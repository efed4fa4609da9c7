#include "lib/spirv/uninit/analysis.h"

#include <algorithm>

#include "lib/spirv/uninit/dependence.h"
#include "lib/spirv/uninit/effects.h"
#include "lib/spirv/uninit/filled_arrays.h"
#include "lib/spirv/uninit/racy_reads.h"

namespace shaderlog::spirv::uninit {
namespace {

// Returns the first and the number of the cells that may hold one scalar of a place.
std::pair<uint32_t, uint32_t> CellsOf(const Place& place, uint32_t scalar) {
  if (!place.is_exact || place.variable->is_coarse() || scalar >= place.cells)
    return {place.first_cell, place.cells};
  return {place.first_cell + scalar, 1};
}

}  // namespace

bool Taint::Add(Taint other) {
  const Taint old = *this;
  if (other.origin != 0) origin = origin == 0 || origin == other.origin ? other.origin : kUnknown;
  is_computed |= other.is_computed;
  return origin != old.origin || is_computed != old.is_computed;
}

Analysis::Analysis(const Editor& editor, const Components& components, const Memory& memory)
    : module_(editor.module()),
      components_(components),
      memory_(memory),
      assignments_(editor, memory),
      racy_reads_(FindRacyReads(editor, memory)) {
  const std::set<const Variable*> filled = FindFilledArrays(editor, memory);
  for (const auto& [id, variable] : memory.variables()) {
    const bool starts_unset = !variable.starts_set && !variable.is_parameter;
    cells_[&variable].assign(variable.cells(),
                             {.initial = {starts_unset ? id : 0}, .is_filled = filled.contains(&variable)});
  }
  for (const Instruction global : module_.part(Part::kGlobals)) VisitDependence(global);
  do {
    has_changed_ = false;
    for (const std::span<const Instruction> function : editor.functions()) {
      for (const Instruction instruction : function) Visit(function.front()[1], instruction);
    }
  } while (has_changed_);
}

void Analysis::Visit(Id function, Instruction instruction) {
  if (instruction.op() == spv::OpFunctionCall) return VisitCall(instruction);
  if (instruction.op() == spv::OpReturnValue) return AddToValue(function, OfValue(instruction[0]));
  VisitTransfer(instruction, memory_.TransferOf(instruction));
  VisitDependence(instruction);
}

void Analysis::VisitTransfer(Instruction instruction, const Transfer& transfer) {
  std::vector<Taint> read;
  if (transfer.read != nullptr) read = OfRead(instruction, *transfer.read);
  if (!read.empty()) {
    Shadow(*transfer.read);
    if (transfer.is_update) {
      read.assign(read.size(), {.is_computed = true});
      AddToPlace(*transfer.read, read, &Cell::stored);
    }
    if (transfer.result != 0) AddToValue(transfer.result, read);
  }
  if (transfer.written != nullptr)
    AddToPlace(*transfer.written, transfer.value != 0 ? OfValue(transfer.value) : read, &Cell::stored);
}

void Analysis::VisitCall(Instruction call) {
  const std::vector<Id>& parameters = memory_.ParametersOf(call[2]);
  for (size_t i = 0; i < parameters.size(); ++i) AddToValue(parameters[i], OfValue(call[3 + i]));
  AddToValue(call[1], OfValue(call[2]));
  for (const auto [argument, parameter] : memory_.PointerArgumentsOf(call)) {
    if (argument == nullptr || parameter == nullptr) continue;
    const std::vector<Taint> passed = OfRead(call, *argument);
    AddToPlace(*parameter, passed, &Cell::initial);
    std::vector<Taint> stored;
    for (const Cell& cell : cells_[parameter->variable]) stored.push_back(cell.stored);
    AddToPlace(*argument, stored, &Cell::stored);
    if (NeedsShadow(argument)) Shadow(*parameter);
    if (NeedsShadow(parameter) && !passed.empty()) Shadow(*argument);
  }
}

void Analysis::VisitDependence(Instruction instruction) {
  const spv::Op op = instruction.op();
  if (op != spv::OpUndef && op != spv::OpVectorShuffle && !HasTaintedOperand(instruction)) return;
  const std::optional<Dependence> dependence = DependenceOf(module_, components_, instruction);
  if (!dependence) return;
  std::vector<Taint> taints;
  for (const std::vector<Term>& terms : *dependence) {
    Taint& taint = taints.emplace_back();
    for (const Term& term : terms) {
      const Taint source = Of(term.source);
      taint.Add(term.is_copy ? source : Taint{.is_computed = source.any()});
    }
  }
  AddToValue(instruction[1], taints);
}

Taint Analysis::Of(Component component) const {
  if (component.value == 0) return {Taint::kUnknown};
  const auto found = values_.find(component.value);
  return found != values_.end() && component.index < found->second.size() ? found->second[component.index]
                                                                          : Taint();
}

std::vector<Taint> Analysis::OfValue(Id value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? std::vector<Taint>() : found->second;
}

bool Analysis::HasTaintedOperand(Instruction instruction) const {
  return !values_.empty() && std::ranges::any_of(instruction.From(0), [&](Id id) { return IsTainted(id); });
}

void Analysis::AddToValue(Id value, std::span<const Taint> taints) {
  if (std::ranges::none_of(taints, &Taint::any)) return;
  std::vector<Taint>& known = values_[value];
  known.resize(std::max(known.size(), taints.size()));
  for (size_t i = 0; i < taints.size(); ++i) has_changed_ |= known[i].Add(taints[i]);
}

void Analysis::AddToPlace(const Place& place, std::span<const Taint> taints, Taint Cell::*part) {
  const std::span<Cell> cells = cells_[place.variable];
  for (uint32_t scalar = 0; scalar < taints.size(); ++scalar) {
    const auto [first, count] = CellsOf(place, scalar);
    for (Cell& cell : cells.subspan(first, count)) has_changed_ |= (cell.*part).Add(taints[scalar]);
  }
}

Taint Analysis::OfCells(Instruction reader, const Place& place, uint32_t first, uint32_t count) const {
  const std::vector<Cell>& cells = cells_.at(place.variable);
  Taint taint;
  for (uint32_t cell = first; cell < first + count; ++cell) {
    taint.Add(cells[cell].stored);
    if (cells[cell].is_filled && !cells[cell].stored.any()) continue;
    if (cells[cell].initial.any() && !assignments_.IsAssigned(reader, place, cell))
      taint.Add(cells[cell].initial);
  }
  return taint;
}

std::vector<Taint> Analysis::OfRead(Instruction reader, const Place& place) const {
  if (!ObstacleToRead(reader, place).empty()) return {};
  std::vector<Taint> taints;
  for (uint32_t scalar = 0; scalar < components_.InType(place.type); ++scalar) {
    const auto [first, count] = CellsOf(place, scalar);
    taints.push_back(OfCells(reader, place, first, count));
    if (IsRacy(reader)) taints.back().origin = 0;
  }
  return std::ranges::any_of(taints, &Taint::any) ? taints : std::vector<Taint>();
}

std::string_view Analysis::ObstacleToRead(Instruction reader, const Place& place) const {
  if (!place.variable->obstacle.empty()) return place.variable->obstacle;
  if (reader.op() != spv::OpLoad && std::ranges::any_of(AccessesOf(module_, reader), &Access::runs_on))
    return "a cooperative load or a sized copy";
  return components_.InType(place.type) == 0 ? "a large or specialized array that is read as a whole" : "";
}

std::string_view Analysis::ObstacleAt(Instruction instruction) const {
  const auto may_be_unset = [&](const Place* place) {
    return place != nullptr && OfCells(instruction, *place, place->first_cell, place->cells).any();
  };
  if (instruction.op() == spv::OpFunctionCall) {
    for (const auto [argument, parameter] : memory_.PointerArgumentsOf(instruction)) {
      if (!may_be_unset(argument)) continue;
      if (!argument->variable->obstacle.empty()) return argument->variable->obstacle;
      if (parameter == nullptr) return "an argument that the function passes on where it can't be followed";
    }
    return {};
  }
  const Transfer transfer = memory_.TransferOf(instruction);
  if (may_be_unset(transfer.read)) {
    if (IsRacy(instruction)) return "a read of workgroup memory with no barrier since a store";
    return ObstacleToRead(instruction, *transfer.read);
  }
  if (transfer.read != nullptr || transfer.written != nullptr || !HasTaintedOperand(instruction)) return {};
  // The remaining core instructions that have no result are effects, or take no data.
  const bool has_result = ValueOf(module_, instruction) && instruction.op() != spv::OpFunctionParameter &&
                          module_.Definition(instruction[0]).op() != spv::OpTypeVoid;
  if (!has_result && !instruction.is_from_extension()) return {};
  const bool is_followed = IsVariable(instruction.op()) || DependenceOf(module_, components_, instruction) ||
                           !EffectsOf(module_, components_, instruction).empty();
  return is_followed ? "" : "a value that may be unset goes where it can't be followed";
}

}  // namespace shaderlog::spirv::uninit
