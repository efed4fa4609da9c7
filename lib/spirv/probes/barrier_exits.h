#pragma once

#include <map>

#include "lib/spirv/editor.h"

namespace shaderlog::spirv {

// A split barrier counts as a whole one at its wait. That can hide a race, but makes none up.
bool IsBarrier(const Module& module, Instruction instruction, spv::Scope scope);

// Returns the places where an invocation may turn away from the workgroup barriers that lie ahead of it: an
// early return, or a branch with a side that leads to no barrier. Each is the first word of an instruction
// that code may go ahead of, with the label of its block.
std::map<const uint32_t*, Id> FindBarrierExits(const Editor& editor);

}  // namespace shaderlog::spirv
