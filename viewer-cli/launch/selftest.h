#pragma once

#include <string>
#include <vector>

namespace shaderlog::cli {

// Runs the program of viewer-cli/selftest/ in this process's environment, and returns the lines that it
// prints. Throws what it complains of, or how it died.
std::vector<std::string> RunSelftest(std::vector<std::string> arguments);

}  // namespace shaderlog::cli
