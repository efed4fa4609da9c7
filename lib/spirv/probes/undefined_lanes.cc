#include "lib/spirv/probes/undefined_lanes.h"

#include <algorithm>

#include "lib/spirv/probes/access.h"
#include "lib/spirv/probes/operations.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

bool WorksByLane(spv::Op op) {
  return (op >= spv::OpConvertFToU && op <= spv::OpQuantizeToF16) ||
         (op >= spv::OpSNegate && op <= spv::OpVectorTimesScalar) ||
         (op >= spv::OpShiftRightLogical && op <= spv::OpNot) ||
         (op >= spv::OpDPdx && op <= spv::OpFwidthCoarse) || op == spv::OpCopyObject;
}

}  // namespace

UndefinedLanes::UndefinedLanes(const Module& module, Paths paths) : module_(module), paths_(paths) {
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (global.op() == spv::OpUndef || global.op() == spv::OpConstantComposite) Visit(global);
  }
}

bool UndefinedLanes::Visit(Instruction instruction) {
  if (masks_.empty() && instruction.op() != spv::OpUndef && instruction.op() != spv::OpVectorShuffle)
    return false;
  const std::optional<Id> value = ValueOf(module_, instruction);
  const uint32_t lanes = value ? LanesOf(*value) : 0;
  if (lanes == 0) return false;
  const Mask added = OfResult(instruction) & ((1U << lanes) - 1) & ~Of(*value);
  if (added != 0) masks_[*value] |= added;
  return added != 0;
}

UndefinedLanes::Mask UndefinedLanes::Of(Id value) const {
  const auto found = masks_.find(value);
  return found == masks_.end() ? 0 : found->second;
}

UndefinedLanes::Mask UndefinedLanes::OfResult(Instruction instruction) const {
  switch (instruction.op()) {
    case spv::OpUndef:
      return ~0U;
    case spv::OpConstantComposite:
    case spv::OpCompositeConstruct:
      return OfConstruction(instruction);
    case spv::OpVectorShuffle:
      return OfShuffle(instruction);
    case spv::OpCompositeExtract:
      return Has(instruction[2], instruction[3]) ? 1 : 0;
    case spv::OpCompositeInsert: {
      const Mask lane = 1U << std::min(instruction[4], kMaxLanes);
      return Has(instruction[2], 0) ? Of(instruction[3]) | lane : Of(instruction[3]) & ~lane;
    }
    case spv::OpSelect:
      return OfChoice(instruction.From(3, 2).first(2));
    case spv::OpPhi: {
      std::vector<Id> choices;
      for (size_t at = 2; at < instruction.operand_count(); at += 2) choices.push_back(instruction[at]);
      return OfChoice(choices);
    }
    case spv::OpExtInst:
      return GlslInstructionOf(module_, instruction) != 0 ? OfAny(instruction.From(4)) : 0;
    default:
      return WorksByLane(instruction.op()) ? OfAny(instruction.From(2)) : 0;
  }
}

UndefinedLanes::Mask UndefinedLanes::OfChoice(std::span<const Id> choices) const {
  Mask in_all = ~0U, in_any = 0;
  for (const Id choice : choices) {
    const Mask mask = Of(choice);
    in_all &= mask;
    if (mask != 0 && mask != (1U << LanesOf(choice)) - 1) in_any |= mask;
  }
  return paths_ == Paths::kAny ? in_all | in_any : in_all;
}

UndefinedLanes::Mask UndefinedLanes::OfAny(std::span<const Id> values) const {
  Mask mask = 0;
  for (const Id value : values) mask |= Of(value);
  return mask;
}

UndefinedLanes::Mask UndefinedLanes::OfConstruction(Instruction instruction) const {
  Mask mask = 0;
  uint32_t lane = 0;
  for (const Id part : instruction.From(2)) {
    mask |= Of(part) << lane;
    lane = std::min(lane + LanesOf(part), kMaxLanes);
  }
  return mask;
}

UndefinedLanes::Mask UndefinedLanes::OfShuffle(Instruction instruction) const {
  constexpr uint32_t kNoSource = 0xFFFFFFFF;
  const uint32_t in_first = LanesOf(instruction[2]);
  const std::span sources = instruction.From(4);
  Mask mask = 0;
  for (size_t lane = 0; lane < std::min<size_t>(sources.size(), kMaxLanes); ++lane) {
    const uint32_t source = sources[lane];
    const bool is_undefined = source < in_first
                                  ? Has(instruction[2], source)
                                  : source == kNoSource || Has(instruction[3], source - in_first);
    if (is_undefined) mask |= 1U << lane;
  }
  return mask;
}

// Returns 0 for a value that is neither a scalar nor a vector.
uint32_t UndefinedLanes::LanesOf(Id value) const {
  const ArgumentType type = ArgumentTypeOf(module_, module_.TypeOf(value));
  return type.kind == ScalarKind::kOpaque ? 0 : std::min<uint32_t>(type.components, kMaxLanes);
}

}  // namespace shaderlog::spirv
