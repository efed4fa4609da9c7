// What a logpoint shows when it names no values.
#pragma once

#include <vector>

#include "lib/spirv/debug/variables.h"
#include "lib/spirv/logpoints/line_stops.h"

namespace shaderlog::spirv {

// Whether an instruction of the function gives the variable, or a part of it, a value.
bool Assigns(Variables& variables, const MappedFunction& function, size_t at, const Variable& variable);

// Returns what the stop's code assigns among `scope`. A small private variable is there whole. For any other,
// each stored value is there under a name such as "data[i]", since other invocations may write it too.
std::vector<Variable> AssignedAt(Variables& variables, const Stop& stop, std::span<const Variable> scope);

// Returns the results of the stop's code that have a value there, and that no later one of them is made from.
std::vector<Variable> FinalResultsAt(Variables& variables, const Stop& stop);

}  // namespace shaderlog::spirv
