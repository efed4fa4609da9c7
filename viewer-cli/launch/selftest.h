#pragma once

#include <string>
#include <vector>

namespace shaderlog::cli {

// Runs the program of viewer-cli/selftest/ in this process's environment, and returns the lines of its
// stdout. If it fails, this throws its error message, or else says how it ended.
std::vector<std::string> RunSelftest(std::vector<std::string> arguments);

}  // namespace shaderlog::cli
