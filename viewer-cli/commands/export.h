#pragma once

#include <vector>

#include "lib/client/client.h"
#include "viewer-cli/common/output_file.h"

namespace shaderlog::cli {

// Exports the runs that the request selects, finishes the file, and prints a notice of what it saved. Returns
// the runs as the file has them.
std::vector<Run> SaveCapture(client::Client& client, const ExportRequest& request, OutputFile& file);

}  // namespace shaderlog::cli
