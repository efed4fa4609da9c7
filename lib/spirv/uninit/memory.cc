#include "lib/spirv/uninit/memory.h"

#include <algorithm>

#include "lib/base/error.h"
#include "lib/spirv/uninit/effects.h"

namespace shaderlog::spirv::uninit {
namespace {

constexpr std::string_view kLostPointer = "a variable whose pointer goes where it can't be followed";

bool IsAliasedBlock(const Module& module, Instruction global) {
  if (!IsVariable(global.op()) || global[2] != spv::StorageClassWorkgroup) return false;
  return global.op() != spv::OpVariable ||
         module.Decoration(module.Definition(global[0])[2], spv::DecorationBlock);
}

}  // namespace

Memory::Memory(const Editor& editor, const Components& components)
    : module_(editor.module()), components_(components) {
  bool has_blocks = false;
  for (const Instruction global : module_.part(Part::kGlobals)) {
    if (IsVariable(global.op())) Declare(global, 0);
    has_blocks |= IsAliasedBlock(module_, global);
  }
  // Blocks share their memory, and allow no other variable beside them.
  for (auto& [id, variable] : variables_) {
    if (has_blocks && variable.storage == spv::StorageClassWorkgroup)
      variable.obstacle = "workgroup memory that is laid out in blocks";
  }
  for (const std::span<const Instruction> function : editor.functions()) {
    const Id id = function.front()[1];
    std::vector<Id>& parameters = parameters_[id];
    for (const Instruction instruction : function) {
      const bool is_parameter = instruction.op() == spv::OpFunctionParameter;
      if (is_parameter) parameters.push_back(instruction[1]);
      if (is_parameter || IsVariable(instruction.op())) Declare(instruction, id);
      if (const std::optional<Chain> chain = ChainOf(instruction)) Derive(instruction[1], *chain);
      FindObstacles(instruction);
    }
  }
}

void Memory::Declare(Instruction declaration, Id function) {
  const Instruction pointer = module_.Definition(declaration[0]);
  if (!IsPointerType(pointer) || !IsInternal(pointer[1])) return;
  const bool is_parameter = declaration.op() == spv::OpFunctionParameter;
  const bool is_typed = pointer.op() == spv::OpTypePointer;
  const Id type = is_typed ? pointer[2] : pointer[0];
  Variable variable{declaration[1], type, pointer[1], components_.InType(type), function, is_parameter};
  variable.starts_set = declaration.operand_count() > (is_typed ? 3 : 4) ||
                        module_.Definition(type).op() == spv::OpTypeRayQueryKHR;  // Nothing stores to one.
  if (!is_typed || (is_parameter && (variable.is_coarse() || pointer[1] != spv::StorageClassFunction))) {
    variable.obstacle = kLostPointer;
  } else if (variable.starts_set && variable.is_coarse()) {
    variable.obstacle = "an unset value in a large or workgroup variable that has an initializer";
  }
  const auto [entry, is_new] = variables_.emplace(variable.id, variable);
  if (!is_new) Fail("malformed SPIR-V: %{} is defined twice", variable.id);
  places_.emplace(variable.id, Place{.variable = &entry->second, .type = type, .cells = variable.cells()});
}

void Memory::Derive(Id pointer, const Chain& chain) {
  const Place* base = PlaceOf(chain.base);
  if (base == nullptr) return;
  Place place = *base;
  if (chain.base_type != 0 && place.variable->obstacle.empty()) place.variable->obstacle = kLostPointer;
  for (const Id index : chain.indices) {
    const Instruction container = module_.Definition(place.type);
    if (chain.base_type != 0 || !Components::IsComposite(container)) break;
    const bool is_struct = container.op() == spv::OpTypeStruct;
    const std::optional<uint32_t> part = module_.Constant(index);
    place.links.push_back({container, index});
    place.type = components_.PartOf(container, part.value_or(0))[0];
    place.is_exact &=
        !place.variable->is_coarse() && (is_struct || (part && part < FixedLength(module_, container)));
    if (!place.is_exact) continue;
    place.first_cell += components_.OffsetOf(container, part.value_or(0));
    place.cells = components_.InType(place.type);
  }
  places_.emplace(pointer, std::move(place));
}

void Memory::FindObstacles(Instruction instruction) {
  std::vector<Access> accesses = AccessesOf(module_, instruction);
  if (const std::optional<Id> base = BaseOfArithmetic(instruction))
    accesses.push_back({Access::kEscape, *base});
  std::vector<const Variable*> passed;
  for (const Access& access : accesses) {
    const Place* place = PlaceOf(access.pointer);
    if (place == nullptr) continue;
    Variable& variable = *place->variable;
    variable.is_used = true;
    std::string_view obstacle = ObstacleIn(instruction, access, *place);
    if (access.kind == Access::kArgument) {
      if (std::ranges::count(passed, &variable) != 0)
        obstacle = "a variable that is passed twice in one call";
      passed.push_back(&variable);
    }
    // This is how naga zeroes workgroup memory.
    if (instruction.op() == spv::OpStore && variable.storage == spv::StorageClassWorkgroup &&
        access.pointer == variable.id && module_.Definition(instruction[1]).op() == spv::OpConstantNull) {
      variable.starts_set = true;
      obstacle = "an unset value in workgroup memory that was zeroed";
    }
    if (variable.obstacle.empty()) variable.obstacle = obstacle;
  }
}

std::string_view Memory::ObstacleIn(Instruction instruction, const Access& access, const Place& place) const {
  if (access.IsRead()) return {};
  if (access.runs_on) return "a variable that a cooperative store or a sized copy writes";
  const bool is_local = place.variable->storage == spv::StorageClassFunction;
  if (access.kind == Access::kEscape || (instruction.op() == spv::OpFunctionCall && !is_local))
    return kLostPointer;
  if (components_.InType(place.type) == 0) return "a large or specialized array that is written as a whole";
  return {};
}

const Place* Memory::PlaceOf(Id pointer) const {
  const auto found = places_.find(pointer);
  return found == places_.end() ? nullptr : &found->second;
}

Transfer Memory::TransferOf(Instruction instruction) const {
  switch (instruction.op()) {
    case spv::OpLoad:
    case spv::OpAtomicLoad:
      return {.read = PlaceOf(instruction[2]), .result = instruction[1]};
    case spv::OpStore:
      return {.written = PlaceOf(instruction[0]), .value = instruction[1]};
    case spv::OpAtomicStore:
      return {.written = PlaceOf(instruction[0]), .value = instruction[3]};
    case spv::OpAtomicExchange:
      return {PlaceOf(instruction[2]), PlaceOf(instruction[2]), instruction[1], instruction[5]};
    case spv::OpCopyMemory:
      return {PlaceOf(instruction[1]), PlaceOf(instruction[0])};
    case spv::OpFunctionCall:
      return {};
    default:
      for (const Access& access : AccessesOf(module_, instruction)) {
        const Place* place = PlaceOf(access.pointer);
        if (place == nullptr) continue;
        if (access.kind == Access::kArgument) return {.written = place};  // As in modf.
        if (access.runs_on && access.IsRead()) return {.read = place};
        if (access.IsExact()) return {.read = place, .result = instruction[1], .is_update = true};
      }
      return {};
  }
}

std::vector<PointerArgument> Memory::PointerArgumentsOf(Instruction call) const {
  std::vector<PointerArgument> pairs;
  const std::vector<Id>& parameters = ParametersOf(call[2]);
  for (size_t i = 0; i < parameters.size(); ++i) {
    PointerArgument pair{PlaceOf(call[3 + i]), PlaceOf(parameters[i])};
    if (pair.parameter != nullptr && !pair.parameter->variable->obstacle.empty()) pair.parameter = nullptr;
    if (pair.argument != nullptr || pair.parameter != nullptr) pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace shaderlog::spirv::uninit
