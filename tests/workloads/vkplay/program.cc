#include "tests/workloads/vkplay/program.h"

#include "tests/workloads/vkplay/pipeline.h"

namespace vkplay {

Program MakeProgram(const Device& device, const Layout& layout, const Pass& pass,
                    std::span<const Shader> shaders) {
  const Plan& plan = device.plan();
  Program program{.shaders = shaders};
  if (plan.objects) {
    BuildShaderObjects(device, layout, program);
    return program;
  }
  const Owned<VkPipelineLayout> twin = plan.destroy_layout ? layout.MakeTwin() : Owned<VkPipelineLayout>();
  VkPipelineLayout handle = layout;
  if (twin) handle = twin;
  if (plan.draws()) {
    BuildGraphicsPipeline(device, layout, handle, pass, program);
  } else if (plan.traces()) {
    BuildRayPipeline(device, layout, handle, program);
  } else {
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .layout = handle};
    if (plan.base) info.flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
    program.pipeline = MakePipeline(device, layout, shaders, info);
  }
  if (plan.destroy_libraries) program.libraries.clear();
  device.Name(VK_OBJECT_TYPE_PIPELINE, program.pipeline, plan.pipeline_name);
  return program;
}

void BindProgram(const Device& device, const Program& program, VkCommandBuffer commands) {
  if (device.plan().objects) return BindShaderObjects(device, program, commands);
  vkCmdBindPipeline(commands, device.plan().bind_point, program.pipeline);
}

VkPrimitiveTopology Topology(const Plan& plan) {
  const bool tessellates = (plan.stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) != 0;
  return tessellates ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

}  // namespace vkplay
