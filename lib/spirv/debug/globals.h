#pragma once

#include <vector>

#include "lib/spirv/debug/variable.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// Returns the global variables that an entry point uses, and the module's named constants. Those that it
// doesn't use are left out, since the program needn't bind them.
//
// One with no name is named by its decorations: "gl_FragCoord", "input0", "output0", "push" or
// "set0_binding1". The members of a block with an empty name are variables of their own, as in GLSL.
std::vector<Variable> GlobalsOf(const Module& module, EntryPoint entry, const DebugNames& names,
                                TypeTable& types);

}  // namespace shaderlog::spirv
