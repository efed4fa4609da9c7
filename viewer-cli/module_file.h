#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shaderlog::cli {

// The words of a SPIR-V file. Throws an error that names it.
std::vector<uint32_t> ReadModuleFile(const std::string& path);

}  // namespace shaderlog::cli
