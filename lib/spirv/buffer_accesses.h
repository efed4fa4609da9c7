#pragma once

#include <span>

#include "lib/spirv/resource_accesses.h"

namespace shaderlog::spirv {

// Adds the loads, stores and atomics that these functions perform on buffers.
void FindBufferAccesses(const Module& module, std::span<const std::span<const Instruction>> bodies,
                        FoundAccesses& found);

// Returns whether a variable is a storage buffer, or an array of them.
bool IsStorageBuffer(const Module& module, Instruction variable);

}  // namespace shaderlog::spirv
