// With VK_EXT_descriptor_heap, the driver may read push data on a shader's behalf, to find its descriptors.
#pragma once

#include <cstdint>
#include <span>

namespace shaderlog::agent {

// Whether the mappings in a stage's chain may read push data at or past `offset`. `code` is its module.
bool MapsPushDataFrom(uint32_t offset, const void* chain, std::span<const uint32_t> code);

}  // namespace shaderlog::agent
