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
  spirv::Target TargetFor(VkShaderStageFlagBits stage, uint32_t push_bytes) const;
  // Why the stage can't log here, or nothing.
  std::string_view ObstacleFor(Stage stage) const;

  uint32_t push_constant_bytes = 0;
  uint32_t push_data_bytes = 0;  // 0 unless it has descriptor heaps.
  uint32_t fragment_input_components = 0;
  uint32_t workgroup_memory_bytes = 0;
  uint32_t max_rounds = kDefaultMaxRounds;  // The run's choice, rather than the device's.
  uint32_t driver_rounds = UINT32_MAX;
  VkShaderStageFlags stages = 0;           // All that the program can use.
  VkShaderStageFlags subgroup_stages = 0;  // Those with the operations that packets need.
  bool signed_remainders = false;
  bool robust_buffer_access2 = false;
  bool non_uniform_sizes = true;
  spirv::Robustness robustness;  // Of a pipeline that doesn't choose its own.
  bool vertex_stores = false;
  bool fragment_stores = false;
  bool device_scope = true;
  bool multiview = false;
  bool sample_shading = false;
  bool geometry_shaders = false;    // A fragment shader needs the feature to read PrimitiveId.
  bool generates_commands = false;  // So the GPU may push constants, with values that the layer never sees.
  bool generates_unsupported_commands = false;  // The same, and the layer doesn't see where they go.
  bool has_inline_layouts = false;
  bool has_independent_shaders = false;  // Shader objects with independent descriptor sets.
  bool presents = false;                 // It has the swapchain extension, so frames end at presents.
  bool imports_host_memory = false;
  bool is_cpu = false;       // Its shaders run in the program's process.
  bool is_lavapipe = false;  // See spirv::Target for these two.
  bool confines_buffers = false;
  VkPhysicalDeviceMemoryProperties memory{};
};

// Nothing for a stage that the layer doesn't know.
std::optional<Stage> StageOf(VkShaderStageFlagBits stage);

}  // namespace shaderlog::agent
