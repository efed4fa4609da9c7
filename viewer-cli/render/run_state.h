#pragma once

#include <string>

#include "lib/record/run.h"

namespace shaderlog::cli {

// Returns the run's state as a terminal shows it. If a signal ended the run, that is "interrupted" for
// Ctrl-C, and otherwise text such as "killed (SIGTERM)" or "crashed (SIGSEGV)".
std::string DescribeState(const Run& run);

}  // namespace shaderlog::cli
