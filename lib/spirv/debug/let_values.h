#pragma once

#include <map>

#include "lib/spirv/debug/source_map.h"

namespace shaderlog::spirv {

// Finds the values of a function's `let`s, to which naga and rust-gpu give no name. A `let` has the last
// result of its statement, provided that nothing else of the statement is used later, and no inlined code
// follows.
std::map<const SourceOutline::Declaration*, Id> FindLetValues(const SourceMap& map,
                                                              const MappedFunction& function);

}  // namespace shaderlog::spirv
