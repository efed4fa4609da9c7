#pragma once

#include <functional>

namespace shaderlog::cli {

// Runs a program's work, and returns its status. An exception is told on stderr, and gives 1, or 2 for bad
// usage.
int ExitStatusOf(const std::function<int()>& work);

}  // namespace shaderlog::cli
