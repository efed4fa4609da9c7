#pragma once

#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

// Makes a load, a store or an atomic happen only where the boolean `is_allowed` holds. Elsewhere the access
// writes nothing and reads zero, as with robustBufferAccess2. The access moves into a function of its own, so
// that no block is split. The pointer must come from an access chain.
//
// It leaves other instructions unchanged, and also accesses to push constants, handles and pointers.
void Guard(Editor& editor, Instruction instruction, Id is_allowed);

}  // namespace shaderlog::spirv
