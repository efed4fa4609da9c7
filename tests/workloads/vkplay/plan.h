#pragma once

#include <vector>

#include "tests/workloads/vkplay/options.h"
#include "tests/workloads/vkplay/shader.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// What to run: the options, with all that they imply set, and their shaders.
// It outlives every other object, so those keep references to it.
struct Plan : Options {
  // Exits with status 2 if the options don't go together.
  explicit Plan(Options options);

  bool meshes() const { return (stages & VK_SHADER_STAGE_MESH_BIT_EXT) != 0; }
  bool traces() const { return bind_point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR; }
  bool pushes_descriptors() const {
    return descriptors == DescriptorStyle::kPush || descriptors == DescriptorStyle::kPushTemplate;
  }
  bool descriptors_in_memory() const {
    return descriptors == DescriptorStyle::kBuffer || descriptors == DescriptorStyle::kHeap;
  }
  VkDescriptorType descriptor_type() const {
    return dynamic_offset != 0 ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC
                               : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  }
  bool waits_on_timeline() const { return wait == Wait::kTimeline || wait == Wait::kTimelinePoll; }
  // Whether a submit can be made before the host has waited for the one before it.
  bool submits_overlap() const { return in_flight > 1 || pending_twice || present; }
  uint32_t players() const { return instances * devices * queues * threads; }

  std::vector<Shader> shaders;
  std::vector<Shader> then_shaders;
  std::vector<Shader> initial_shaders;  // Of the execution set.
  VkShaderStageFlags stages = 0;
  VkPipelineBindPoint bind_point = VK_PIPELINE_BIND_POINT_COMPUTE;
  VkPipelineStageFlags writing_stage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;  // 0 if no stage writes buffers.
};

}  // namespace vkplay
