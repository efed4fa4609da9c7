// Reads the files that the user names. Every failure throws an error that names the file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/base/file.h"

namespace shaderlog::cli {

// Returns the words of a SPIR-V file.
std::vector<uint32_t> ReadModuleFile(const std::string& path);

// Opens a file to import, where "-" is stdin. The result is always a regular file: a pipe is first copied to
// a temporary one, which may hold at most `max_bytes`.
UniqueFd OpenForImport(const std::string& path, uint64_t max_bytes);

}  // namespace shaderlog::cli
