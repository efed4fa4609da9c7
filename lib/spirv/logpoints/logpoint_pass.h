// The pass behind --print. docs/logpoints.md says what it prints, and when.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/spirv/instrument.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Returns a report for each logpoint whose place the entry point holds. One that can't be placed is left out
// of the shader, and never fails the rewrite.
std::vector<LogpointReport> AddLogpoints(Editor& editor, Logger& logger,
                                         std::span<const std::string> logpoints);

}  // namespace shaderlog::spirv
