#pragma once

#include <cstdint>
#include <span>

namespace shaderlog {

// Sorts `indices` by their `keys`, and keeps the order of those with equal keys.
void SortByKey(std::span<const uint64_t> keys, std::span<uint32_t> indices);

}  // namespace shaderlog
