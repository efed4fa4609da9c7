#include "lib/spirv/uninit/effects.h"

#include <algorithm>

#include "lib/spirv/pointers.h"
#include "lib/spirv/printf_pass.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/uninit/dependence.h"

namespace shaderlog::spirv::uninit {
namespace {

// Returns how many of a texel's components the image is sure to keep.
uint32_t ChannelsOf(Instruction image_type) {
  switch (image_type[7]) {
    case spv::ImageFormatRgba32f:
    case spv::ImageFormatRgba16f:
    case spv::ImageFormatRgba8:
    case spv::ImageFormatRgba8Snorm:
    case spv::ImageFormatRgba16:
    case spv::ImageFormatRgb10A2:
    case spv::ImageFormatRgba16Snorm:
    case spv::ImageFormatRgba32i:
    case spv::ImageFormatRgba16i:
    case spv::ImageFormatRgba8i:
    case spv::ImageFormatRgba32ui:
    case spv::ImageFormatRgba16ui:
    case spv::ImageFormatRgba8ui:
    case spv::ImageFormatRgb10a2ui:
      return 4;
    case spv::ImageFormatR11fG11fB10f:
      return 3;
    case spv::ImageFormatRg32f:
    case spv::ImageFormatRg16f:
    case spv::ImageFormatRg16:
    case spv::ImageFormatRg8:
    case spv::ImageFormatRg16Snorm:
    case spv::ImageFormatRg8Snorm:
    case spv::ImageFormatRg32i:
    case spv::ImageFormatRg16i:
    case spv::ImageFormatRg8i:
    case spv::ImageFormatRg32ui:
    case spv::ImageFormatRg16ui:
    case spv::ImageFormatRg8ui:
      return 2;
    default:
      return 1;
  }
}

// Returns the operands that decide something as a whole.
std::span<const Id> DecidingOperandsOf(const Module& module, Instruction instruction) {
  const auto one = [&](size_t operand) { return instruction.From(operand, 1).first(1); };
  if (const std::optional<Exchange> exchange = ExchangeOf(instruction))
    return instruction.From(exchange->operand + 1);
  switch (instruction.op()) {
    case spv::OpBranchConditional:
    case spv::OpSwitch:
    case spv::OpStore:
    case spv::OpAtomicStore:
      return one(0);
    case spv::OpLoad:
      return one(2);
    case spv::OpAtomicExchange:
      return IsInternal(module.TypeOf(instruction[2])[1]) ? one(2) : instruction.From(2);
    case spv::OpEmitMeshTasksEXT:
    case spv::OpSetMeshOutputsEXT:
    case spv::OpTraceRayKHR:
    case spv::OpExecuteCallableKHR:
    case spv::OpRayQueryInitializeKHR:
      return instruction.From(0);
    case spv::OpCopyObject:
      return {};
    case spv::OpReportIntersectionKHR:
    case spv::OpAtomicFAddEXT:
    case spv::OpAtomicFMinEXT:
    case spv::OpAtomicFMaxEXT:
      return instruction.From(2);
    default:
      const bool is_atomic = instruction.op() >= spv::OpAtomicLoad && instruction.op() <= spv::OpAtomicXor;
      if (is_atomic) return instruction.From(2);
      if (BaseOfArithmetic(instruction) || ChainOf(instruction)) return instruction.From(2);
      return {};
  }
}

}  // namespace

bool IsInternal(uint32_t storage) {
  return storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
         storage == spv::StorageClassWorkgroup;
}

std::vector<Effect> EffectsOf(const Module& module, const Components& components, Instruction instruction) {
  std::vector<Effect> effects;
  const auto add = [&](Effect::Kind kind, Id value, uint32_t at_most = Components::kMax) {
    const std::optional<Instruction> definition = module.FindDefinition(value);
    if (!definition || !ValueOf(module, *definition)) return;  // A type or a string.
    for (uint32_t i = 0; i < std::min(components.InValue(value), at_most); ++i)
      effects.push_back({kind, {value, i}});
  };
  for (const Id operand : DecidingOperandsOf(module, instruction)) add(Effect::kDecides, operand);
  switch (instruction.op()) {
    case spv::OpStore:
    case spv::OpAtomicStore:
    case spv::OpCooperativeMatrixStoreKHR:
    case spv::OpCooperativeMatrixStoreNV:
      if (!IsInternal(module.TypeOf(instruction[0])[1]))
        add(Effect::kLeaves, instruction[instruction.op() == spv::OpAtomicStore ? 3 : 1]);
      break;
    case spv::OpImageWrite:
      for (const Component part : TexelAddressOf(module, components, instruction))
        effects.push_back({Effect::kDecides, part});
      add(Effect::kLeaves, instruction[2], ChannelsOf(module.TypeOf(instruction[0])));
      break;
    default:
      if (!IsPrintf(module, instruction)) break;
      for (const Id argument : instruction.From(5)) add(Effect::kLeaves, argument);
  }
  return effects;
}

bool MayBePadding(const Editor& editor, Id pointer, StoredPart part) {
  const Module& module = editor.module();
  const PointerPath path(module, pointer);
  if (path.storage == spv::StorageClassRayPayloadKHR || path.storage == spv::StorageClassCallableDataKHR)
    return true;
  const auto structs = std::ranges::count(path.links, spv::OpTypeStruct,
                                          [](const PointerPath::Link& link) { return link.container.op(); });
  const Instruction type = module.TypeOf(pointer);
  const bool stores_struct =
      type.op() == spv::OpTypePointer && module.Definition(type[2]).op() == spv::OpTypeStruct;
  // A compiler may store a struct member by member. The first struct of the path is then the block.
  if (stores_struct || part.is_from_array || (part.is_from_struct && structs > 1)) return true;
  const bool is_built_in =
      module.Decoration(path.root, spv::DecorationBuiltIn) ||
      (structs != 0 && module.MemberDecoration(path.links.back().container[0], 0, spv::DecorationBuiltIn));
  const bool is_for_next_stage =
      path.storage == spv::StorageClassOutput && !is_built_in && editor.entry().stage() != Stage::kFragment;
  return is_for_next_stage && (part.is_from_struct || !part.is_named || part.has_set_neighbour);
}

}  // namespace shaderlog::spirv::uninit
