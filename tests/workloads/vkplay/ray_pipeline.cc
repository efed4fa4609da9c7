#include <cstring>

#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/pipeline.h"
#include "tests/workloads/vkplay/program.h"

namespace vkplay {
namespace {

// The order of a program's shaders, and of its pipeline's groups. Generation comes first in both, so that
// all the rest can be a library.
enum ShaderIndex : uint32_t { kGeneration, kAnyHit, kClosestHit, kMiss, kIntersection, kCallable };
enum GroupIndex : uint32_t {
  kGenerationGroup,
  kMissGroup,
  kTriangleGroup,
  kBoxGroup,
  kCallableGroup,
  kGroupCount
};

using Group = VkRayTracingShaderGroupCreateInfoKHR;

constexpr VkStructureType kGroupType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
constexpr uint32_t kNone = VK_SHADER_UNUSED_KHR;

Group General(uint32_t shader) {
  return {kGroupType, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, shader, kNone, kNone, kNone};
}

Group Hit(uint32_t closest, uint32_t any, uint32_t intersection) {
  const auto type = intersection == kNone ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                                          : VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
  return {kGroupType, nullptr, type, kNone, closest, any, intersection};
}

// Every group but generation's, for a pipeline whose stages start with the shader at index `first`.
std::vector<Group> OtherGroups(uint32_t first) {
  return {General(kMiss - first), Hit(kClosestHit - first, kAnyHit - first, kNone),
          Hit(kClosestHit - first, kNone, kIntersection - first), General(kCallable - first)};
}

ShaderTable MakeTable(const Device& device, VkPipeline pipeline) {
  const auto limits = device.Query<VkPhysicalDeviceRayTracingPipelinePropertiesKHR>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR);
  const size_t size = limits.shaderGroupHandleSize;
  Bytes handles(kGroupCount * size);
  VK_CHECK(VK_FN(device, vkGetRayTracingShaderGroupHandlesKHR)(device, pipeline, 0, kGroupCount,
                                                               handles.size(), handles.data()));

  const VkDeviceSize stride = AlignUp(size, limits.shaderGroupBaseAlignment);
  Buffer buffer(device, {kGroupCount * stride, VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | kAddressed,
                         limits.shaderGroupBaseAlignment});
  for (uint32_t i = 0; i < kGroupCount; ++i)
    std::memcpy(buffer.data() + i * stride, &handles[i * size], size);
  const auto region = [start = buffer.address(), stride](GroupIndex first, uint32_t count) {
    return VkStridedDeviceAddressRegionKHR{start + first * stride, stride, count * stride};
  };
  return {std::move(buffer), region(kGenerationGroup, 1), region(kMissGroup, 1), region(kTriangleGroup, 2),
          region(kCallableGroup, 1)};
}

}  // namespace

void BuildRayPipeline(const Device& device, const Layout& layout, VkPipelineLayout handle, Program& program) {
  const auto make = [&](std::span<const Shader> shaders, const std::vector<Group>& groups,
                        VkPipelineCreateFlags flags, const VkPipelineLibraryCreateInfoKHR* libraries) {
    const VkRayTracingPipelineInterfaceCreateInfoKHR interface {
      .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR,
      .maxPipelineRayPayloadSize = sizeof(uint32_t), .maxPipelineRayHitAttributeSize = 2 * sizeof(float)
    };
    const VkRayTracingPipelineCreateInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .flags = flags,
        .groupCount = Count(groups),
        .pGroups = groups.data(),
        .maxPipelineRayRecursionDepth = 1,
        .pLibraryInfo = libraries,
        .pLibraryInterface = device.plan().libraries ? &interface : nullptr,
        .layout = handle};
    return MakePipeline(device, layout, shaders, info);
  };

  std::vector<Group> groups{General(kGeneration)};
  if (device.plan().libraries) {
    program.libraries.push_back(make(program.shaders.subspan(kAnyHit), OtherGroups(kAnyHit),
                                     VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, nullptr));
    const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                   nullptr, 1, program.libraries[0].address()};
    program.pipeline = make(program.shaders.first(1), groups, 0, &libraries);
  } else {
    for (const Group& group : OtherGroups(kGeneration)) groups.push_back(group);
    program.pipeline = make(program.shaders, groups, 0, nullptr);
  }
  program.table = MakeTable(device, program.pipeline);
}

}  // namespace vkplay
