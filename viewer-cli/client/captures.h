// Capture files, which the daemon writes and reads.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "viewer-cli/client/client.h"
#include "viewer-cli/output_file.h"

namespace shaderlog::cli {

// Writes and finishes the file, and says so. Returns the runs as it has them.
std::vector<Run> SaveCapture(Client& client, std::vector<FilterTerm> runs, OutputFile& file);

// "-" is stdin. The result is a regular file, which for a pipe is a copy of at most `max_bytes`.
UniqueFd OpenCapture(const std::string& path, uint64_t max_bytes);

}  // namespace shaderlog::cli
