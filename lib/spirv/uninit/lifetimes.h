#pragma once

#include <map>
#include <span>

#include "lib/spirv/uninit/memory.h"

namespace shaderlog::spirv::uninit {

// Finds the variables of a function that the source declares within a loop. Each round has new ones, though
// compilers declare them once for the whole function. It needs names, lines and the source text.
//
// Returns the instruction ahead of which each of them starts anew.
std::map<Id, Instruction> FindLoopVariables(const Module& module, const Memory& memory,
                                            std::span<const Variable* const> candidates);

}  // namespace shaderlog::spirv::uninit
