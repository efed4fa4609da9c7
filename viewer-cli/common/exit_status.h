#pragma once

#include <functional>

namespace shaderlog::cli {

// Runs `work`, and returns the exit status that it gives. If it throws, this prints the error to stderr and
// returns 1, or 2 for a UsageError. A closed output gives 0.
int ExitStatusOf(const std::function<int()>& work);

}  // namespace shaderlog::cli
