// Follows values that a subgroup operation read from an absent lane. Correct code often makes such a value
// and then drops it, as a scan does at the subgroup's edge. It is a fault only once it is stored.
#pragma once

#include <functional>
#include <optional>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Whether it is a shuffle, a rotation, a quad operation or a broadcast from a given lane.
bool ReadsLane(spv::Op op);
// Emits the same read, of a 32-bit unsigned integer in place of the instruction's value.
Id EmitSameRead(Builder& code, Instruction read, Id word);

// A taint is a 32-bit unsigned integer that goes with a value. It is 0 unless all of the value is undefined.
struct TaintHooks {
  // Emits the taint that an instruction for which ReadsLane holds gives rise to.
  std::function<Id(Builder&, Instruction, SourceLine)> at_read;
  // Emits what is to happen where a value or an index with this taint is written outside the invocation.
  std::function<void(Builder&, Id taint)> at_write;
};

// Passes taints through arithmetic, selections, variables, calls and further subgroup operations. A taint
// that would cover only part of a composite is dropped, and counted as skipped.
void FollowTaints(Editor& editor, Logger& logger, const TaintHooks& hooks);

}  // namespace shaderlog::spirv
