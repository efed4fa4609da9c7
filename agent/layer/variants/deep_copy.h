#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <memory_resource>
#include <span>

#include "agent/layer/variants/graphics_state.h"

namespace shaderlog::agent {

// Owns copies of create infos, and of all that they point to.
//
// A copy has no SPIR-V, no pointer that the driver ignores, and no struct that only names the object or
// reports on its making. Handles are copied as they are. Copy throws an Error that says why if the result
// wouldn't make the same object, or would be over the limit.
class DeepCopy {
 public:
  static constexpr size_t kMaxBytes = 1 << 20;

  VkComputePipelineCreateInfo& Copy(const VkComputePipelineCreateInfo& info);
  VkGraphicsPipelineCreateInfo& Copy(const VkGraphicsPipelineCreateInfo& info, const GraphicsState& state);
  std::span<VkShaderCreateInfoEXT> Copy(std::span<const VkShaderCreateInfoEXT> infos);

 private:
  class Copier;

  std::pmr::monotonic_buffer_resource memory_{256};
  size_t bytes_ = 0;
};

}  // namespace shaderlog::agent
