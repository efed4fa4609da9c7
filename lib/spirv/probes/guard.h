#pragma once

#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

// Makes a load, a store or an atomic happen only where the boolean `is_allowed` holds. Elsewhere it writes
// nothing and gives zero, as with robustBufferAccess2. The access moves into a function of its own, so that
// no block splits. Other instructions, and accesses to push constants, handles and pointers, stay as they
// are.
void Guard(Editor& editor, Instruction instruction, Id is_allowed);

}  // namespace shaderlog::spirv
