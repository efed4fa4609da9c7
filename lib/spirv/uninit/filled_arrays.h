#pragma once

#include <set>

#include "lib/spirv/uninit/memory.h"

namespace shaderlog::spirv::uninit {

// Returns the arrays in workgroup memory that are set before anything reads them, because every invocation
// stores to the element of its local id, as in `tile[y][x] = ...`, and a barrier follows.
std::set<const Variable*> FindFilledArrays(const Editor& editor, const Memory& memory);

}  // namespace shaderlog::spirv::uninit
