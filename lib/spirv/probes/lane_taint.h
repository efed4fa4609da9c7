// Follows values that a subgroup operation read from an absent lane. Correct code often makes such a value
// and then drops it, as a scan does at the subgroup's edge. It is a fault only once it is stored.
#pragma once

#include <functional>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Whether it is a shuffle, a rotation, a quad operation or a broadcast from a given lane.
bool ReadsLane(Instruction instruction);

// A taint is a 32-bit unsigned integer that goes with a scalar. It is 0 unless the scalar is undefined.
// Only one with this bit is also a fault where it decides a branch.
constexpr uint32_t kFaultAtBranch = 1U << 31;

struct LaneHooks {
  // Emits the taint that an instruction for which ReadsLane holds gives rise to.
  std::function<Id(Builder&, Instruction, SourceLine)> at_read;
  // Emits what is to happen where a value or an index with this taint has an effect.
  std::function<void(Builder&, Id taint)> at_effect;
};

void FollowLanes(Editor& editor, Logger& logger, const LaneHooks& hooks);

}  // namespace shaderlog::spirv
