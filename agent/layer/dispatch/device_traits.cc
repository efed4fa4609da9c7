#include "agent/layer/dispatch/device_traits.h"

#include <algorithm>
#include <array>

namespace shaderlog::agent {

spirv::Target DeviceTraits::TargetFor(VkShaderStageFlagBits stage, uint32_t push_bytes) const {
  return {.push_constant_bytes = push_bytes,
          .subgroups = (subgroup_stages & stage) != 0,
          .device_scope = device_scope,
          .fragment_input_components = fragment_input_components,
          .workgroup_memory_bytes = workgroup_memory_bytes,
          .robustness = robustness,
          .signed_remainders = signed_remainders,
          .robust_buffer_access2 = robust_buffer_access2,
          .non_uniform_sizes = non_uniform_sizes,
          .max_rounds = max_rounds,
          .driver_rounds = driver_rounds,
          .is_lavapipe = is_lavapipe,
          .confines_buffers = confines_buffers};
}

std::string_view DeviceTraits::ObstacleFor(Stage stage) const {
  if (stage <= Stage::kGeometry && !vertex_stores) return "the device lacks vertexPipelineStoresAndAtomics";
  if (stage == Stage::kFragment && !fragment_stores) return "the device lacks fragmentStoresAndAtomics";
  return {};
}

std::optional<Stage> StageOf(VkShaderStageFlagBits stage) {
  static constexpr std::array kByStage{VK_SHADER_STAGE_VERTEX_BIT,
                                       VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                       VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                                       VK_SHADER_STAGE_GEOMETRY_BIT,
                                       VK_SHADER_STAGE_TASK_BIT_EXT,
                                       VK_SHADER_STAGE_MESH_BIT_EXT,
                                       VK_SHADER_STAGE_FRAGMENT_BIT,
                                       VK_SHADER_STAGE_COMPUTE_BIT,
                                       VK_SHADER_STAGE_RAYGEN_BIT_KHR,
                                       VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
                                       VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
                                       VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
                                       VK_SHADER_STAGE_MISS_BIT_KHR,
                                       VK_SHADER_STAGE_CALLABLE_BIT_KHR};
  const auto* found = std::ranges::find(kByStage, stage);
  if (found == kByStage.end()) return std::nullopt;
  return static_cast<Stage>(found - kByStage.begin());
}

}  // namespace shaderlog::agent
