#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <string>
#include <string_view>

#include "lib/record/stage.h"
#include "lib/spirv/target.h"

namespace shaderlog::agent {

// What capture must know about a device, as it was created.
struct DeviceTraits {
  spirv::Target TargetFor(VkShaderStageFlagBits stage) const;
  // Why the stage can't log here, or nothing.
  std::string_view ObstacleFor(Stage stage) const;
  // Where a slot's address is pushed.
  uint32_t push_tail_offset() const { return spirv::Target{push_constant_bytes}.slot_address_offset(); }

  uint32_t push_constant_bytes = 0;
  VkShaderStageFlags stages = 0;           // All that the program can use.
  VkShaderStageFlags subgroup_stages = 0;  // Those with the operations that packets need.
  bool vertex_stores = false;
  bool fragment_stores = false;
  bool device_scope = true;
  bool multiview = false;
  bool sample_shading = false;
  bool presents = false;  // It has the swapchain extension, so frames end at presents.
  bool imports_host_memory = false;
  bool is_cpu = false;  // Its shaders run in the program's process.
  VkPhysicalDeviceMemoryProperties memory{};
};

// Nothing for a stage that the layer doesn't know.
std::optional<Stage> StageOf(VkShaderStageFlagBits stage);

}  // namespace shaderlog::agent
