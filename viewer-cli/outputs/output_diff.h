// The part of `shaderlog diff` that compares the outputs of two runs.
#pragma once

#include <vector>

#include "lib/client/client.h"
#include "viewer-cli/render/diff_report.h"

namespace shaderlog::cli {

// Sets the report's `outputs` if either run has any that the filter selects, and adds to its caveats. The
// report must have its runs, and any frames.
void CompareOutputs(client::Client& client, std::vector<FilterTerm> filter, Tolerance tolerance,
                    DiffReport& report);

}  // namespace shaderlog::cli
