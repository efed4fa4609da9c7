// Capture files, which the daemon writes and reads.
#pragma once

#include <string>
#include <vector>

#include "viewer-cli/client/client.h"
#include "viewer-cli/output_file.h"

namespace shaderlog::cli {

// Writes and finishes the file, and says so. Returns the runs as it has them.
std::vector<Run> SaveCapture(Client& client, std::vector<FilterTerm> runs, OutputFile& file);

// "-" is stdin. The result is a regular file, which for a pipe is a copy.
UniqueFd OpenCapture(const std::string& path);

}  // namespace shaderlog::cli
