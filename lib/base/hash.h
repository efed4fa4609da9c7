#pragma once

#include <cstdint>
#include <string_view>

namespace shaderlog {

// XXH3. Stored data depends on it: it names shaders and checks blocks.
uint64_t Hash(std::string_view bytes, uint64_t seed = 0);

}  // namespace shaderlog
