#pragma once

#include <cstdint>
#include <string_view>

namespace shaderlog {

// Returns the 64-bit XXH3 hash. Shader hashes and the store's checksums use it, so it must never change.
uint64_t Hash(std::string_view bytes, uint64_t seed = 0);

}  // namespace shaderlog
