#pragma once

#include "lib/printf/argument.h"
#include "lib/record/analysis.h"

namespace shaderlog {

// All NaNs count as the same, and so do both zeros, and all pointers. The types may differ, as they do where
// a recompile has changed one.
bool AreSameScalars(const Scalar& a, const Scalar& b, Tolerance tolerance);

}  // namespace shaderlog
