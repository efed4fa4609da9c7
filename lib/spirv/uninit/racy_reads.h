#pragma once

#include <set>

#include "lib/spirv/uninit/memory.h"

namespace shaderlog::spirv::uninit {

// Returns the first word of each read of workgroup memory that follows a store to another element of the same
// variable, with no barrier between. Whether it finds its element set may depend on the driver's schedule, so
// it is left to the race check.
//
// It goes by the order of the code, and takes indices that are spelt alike for the invocation's own element.
std::set<const uint32_t*> FindRacyReads(const Editor& editor, const Memory& memory);

}  // namespace shaderlog::spirv::uninit
