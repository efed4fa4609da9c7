#pragma once

#include "lib/spirv/probes/access.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::spirv {

// Makes a load, a store or an atomic happen only where the boolean `is_allowed` holds. Elsewhere the access
// writes nothing and reads zero, as with robustBufferAccess2. The access moves into a function of its own, so
// that no block is split. One by address then promises only the alignment that it needs. A load that
// `safe_indices` make harmless stays in place, and only its result is replaced.
//
// It leaves an instruction unchanged unless CanGuard holds.
//
// Lavapipe runs a short branch even if no lane takes it, and then still loads from a descriptor or an address
// that is the same in all lanes. So both are made harmless too: a descriptor by the first of `safe_indices`,
// which has one for each link of the pointer's path, and an address by moving it to the command's slot.
void Guard(Editor& editor, const PushBlock& push_block, Instruction instruction, Id is_allowed,
           std::span<const Id> safe_indices);

// It is false for copies, and for accesses to push constants, to handles, and to pointers that aren't in a
// buffer.
bool CanGuard(const Module& module, Instruction instruction);

// In bytes. Both are 1 for an instruction that isn't a plain load, a store or an atomic.
struct AccessAlignment {
  uint32_t promised = 1;  // By its Aligned operand.
  uint32_t needed = 1;    // By its widest scalar, if that is less.
};
AccessAlignment AlignmentOfAccess(const Module& module, Instruction instruction);

}  // namespace shaderlog::spirv
