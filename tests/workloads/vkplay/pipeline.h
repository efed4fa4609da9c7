#pragma once

#include <span>
#include <variant>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/layout.h"
#include "tests/workloads/vkplay/shader.h"

namespace vkplay {

using PipelineInfo = std::variant<VkComputePipelineCreateInfo, VkGraphicsPipelineCreateInfo,
                                  VkRayTracingPipelineCreateInfoKHR>;

// Makes a pipeline or a library from `info`, which is complete but for its stages.
// Modules are destroyed as soon as the pipeline exists.
Owned<VkPipeline> MakePipeline(const Device& device, const Layout& layout, std::span<const Shader> shaders,
                               const PipelineInfo& info);

// Prints what a pipeline or a set of shader objects was made from, where there was a choice.
void ReportSource(const char* source);

}  // namespace vkplay
