#pragma once

#include <string>
#include <vector>

#include "lib/expression/logpoint.h"
#include "lib/spirv/debug/variables.h"
#include "lib/spirv/logpoints/line_stops.h"

namespace shaderlog::spirv {

// One point at which a logpoint logs.
struct Placement {
  ProgramPoint point;
  SourceLine source;
  std::vector<Variable> scope;  // An earlier variable hides a later one of its name.
  std::vector<Variable>
      implied;  // What the place itself calls for, such as the variables that a line assigns.
  // How many of the logpoint's first values `implied` stands for.
  size_t replaced_values = 0;
};

// Returns where a logpoint goes in an entry point, or nothing if that doesn't hold its place. A logpoint that
// names a shader is taken to name this one. Throws if the module has no such variable or result.
std::vector<Placement> Place(Variables& variables, const Logpoint& logpoint);

}  // namespace shaderlog::spirv
