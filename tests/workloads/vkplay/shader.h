#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <vector>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// One entry point of a SPIR-V file, and what its module asks of the device.
struct Shader {
  std::string path;
  std::vector<uint32_t> code;
  std::string entry;
  VkShaderStageFlagBits stage;
  std::vector<spv::Capability> capabilities;
  bool has_local_size_id = false;
  bool has_atomic_add = false;  // The only way in which our fragment shaders write to buffers.

  size_t code_bytes() const { return code.size() * sizeof(uint32_t); }
};

// Pairs files with entry names: the last file serves any further names, and missing names are "main".
// The result is in pipeline order, and ray-tracing stages in the order of their bits. Malformed SPIR-V is
// loaded all the same, and taken for compute, or with `draws` for vertex and then fragment.
std::vector<Shader> LoadShaders(std::span<const std::string> files, std::span<const std::string> entries,
                                bool draws);

VkShaderStageFlags StagesOf(std::span<const Shader> shaders);

}  // namespace vkplay
