#include "lib/spirv/interruptions.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "lib/spirv/pointers.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

bool OnlyComputes(spv::Op op) {
  constexpr std::array<std::pair<spv::Op, spv::Op>, 4> kRanges{{
      {spv::OpVectorExtractDynamic, spv::OpSampledImage},
      {spv::OpConvertFToU, spv::OpFwidthCoarse},
      {spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap},
      {spv::OpSDot, spv::OpSUDotAccSat},
  }};
  constexpr std::array kOthers{spv::OpNop,
                               spv::OpUndef,
                               spv::OpLine,
                               spv::OpNoLine,
                               spv::OpImage,
                               spv::OpCopyLogical,
                               spv::OpAccessChain,
                               spv::OpInBoundsAccessChain,
                               spv::OpIsHelperInvocationEXT};
  return std::ranges::count(kOthers, op) != 0 || std::ranges::any_of(kRanges, [&](const auto& range) {
           return op >= range.first && op <= range.second;
         });
}

// These do nothing more than compute, and use the pointers that they are given.
bool OnlyAccesses(spv::Op op) {
  return op == spv::OpLoad || op == spv::OpStore || op == spv::OpCopyMemory || op == spv::OpArrayLength ||
         op == spv::OpExtInst || op == spv::OpExtInstWithForwardRefsKHR;
}

void AddAccess(const Module& module, Id pointer, Interruption& interruption) {
  std::vector<Id> indices;
  for (const Instruction step : DerivationOf(module, pointer))
    std::ranges::copy(ChainOf(step).value_or(Chain()).indices, std::back_inserter(indices));
  const Instruction root = module.Definition(RootOf(module, pointer));
  const uint32_t storage = module.TypeOf(pointer)[1];
  const bool is_local = storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate;
  if (root.op() != spv::OpVariable && (root.op() != spv::OpFunctionParameter || !is_local)) {
    interruption.is_possible = true;
    return;
  }
  if (storage != spv::StorageClassUniform && storage != spv::StorageClassStorageBuffer) {
    interruption.is_possible |=
        !std::ranges::all_of(indices, [&](Id index) { return module.Constant(index).has_value(); });
  } else if (PointeeOf(module, root[1]).op() == spv::OpTypeStruct) {
    interruption.buffers.push_back({root[1]});
  } else if (const auto element = indices.empty() ? std::nullopt : module.Constant(indices.front())) {
    interruption.buffers.push_back({root[1], *element});
  } else {
    interruption.is_possible = true;
  }
}

}  // namespace

Interruption InterruptionBy(const Module& module, Instruction instruction, const Target& target) {
  if (!OnlyAccesses(instruction.op())) return {!OnlyComputes(instruction.op())};
  Interruption interruption;
  for (const Access& access : AccessesOf(module, instruction))
    AddAccess(module, access.pointer, interruption);
  const bool is_confined =
      target.confines_buffers || (target.robustness.storage_buffers && target.robustness.uniform_buffers);
  interruption.is_possible |= !interruption.buffers.empty() && !is_confined;
  return interruption;
}

}  // namespace shaderlog::spirv
