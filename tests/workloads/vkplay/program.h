#pragma once

#include <span>
#include <vector>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/layout.h"
#include "tests/workloads/vkplay/pass.h"
#include "tests/workloads/vkplay/shader.h"

namespace vkplay {

struct ShaderTable {
  Buffer buffer;
  VkStridedDeviceAddressRegionKHR generation, miss, hit, callable;
};

// Shaders in a form that can be bound: a pipeline, or shader objects.
struct Program {
  std::span<const Shader> shaders;
  std::vector<Owned<VkPipeline>> libraries;
  Owned<VkPipeline> pipeline;
  ShaderTable table{};                      // For ray tracing.
  std::vector<Owned<VkShaderEXT>> objects;  // One for each shader.
};

Program MakeProgram(const Device& device, const Layout& layout, const Pass& pass,
                    std::span<const Shader> shaders);
void BindProgram(const Device& device, const Program& program, VkCommandBuffer commands);

// The parts of the two above, each with a file of its own. The Build functions fill in `program` from its
// shaders; `handle` is `layout`'s or a twin.
void BuildGraphicsPipeline(const Device& device, const Layout& layout, VkPipelineLayout handle,
                           const Pass& pass, Program& program);
void BuildRayPipeline(const Device& device, const Layout& layout, VkPipelineLayout handle, Program& program);
void BuildShaderObjects(const Device& device, const Layout& layout, Program& program);
void BindShaderObjects(const Device& device, const Program& program, VkCommandBuffer commands);

// What the three vertices are assembled into.
VkPrimitiveTopology Topology(const Plan& plan);

}  // namespace vkplay
