// Moves whole runs between the store and capture files.
#pragma once

#include <span>
#include <vector>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Sends each run, and the bytes of one file that has them all.
void ExportRuns(const QueryContext& inquiry, std::span<const RunPointer> runs);

// Adds the file's runs to the store under new ids, all of them or none. It reads the file through before it
// stores anything. `owner` is this process.
std::vector<RunPointer> ImportRuns(Store& store, const UniqueFd& file, const ProcessId& owner,
                                   const Viewer& viewer);

}  // namespace shaderlog::daemon
