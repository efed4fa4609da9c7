#include "agent/layer/outputs/reducer.h"

#include <cstdint>

namespace shaderlog::agent {
namespace {

#include "reduce_shader.h"
#include "take_step_shader.h"

}  // namespace

// With the delegation, the destructor cleans up after a failure.
Reducer::Reducer(const Driver& driver) : Reducer(driver, Unmade()) {
  const VkPushConstantRange address{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint64_t)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &address};
  Check(driver.next.CreatePipelineLayout(driver.device, &info, nullptr, &layout_),
        "create a pipeline layout");
  take_step_ = MakePipeline(kTakeStepShader);
  reduce_ = MakePipeline(kReduceShader);
}

Reducer::~Reducer() {
  driver_.next.DestroyPipeline(driver_.device, reduce_, nullptr);
  driver_.next.DestroyPipeline(driver_.device, take_step_, nullptr);
  driver_.next.DestroyPipelineLayout(driver_.device, layout_, nullptr);
}

VkPipeline Reducer::MakePipeline(std::span<const uint32_t> code) const {
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size_bytes(), code.data()};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main"},
                                   .layout = layout_};
  Check(driver_.next.CreateShaderModule(driver_.device, &source, nullptr, &info.stage.module),
        "create the shader for --outputs");
  VkPipeline pipeline = VK_NULL_HANDLE;
  const VkResult result =
      driver_.next.CreateComputePipelines(driver_.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  driver_.next.DestroyShaderModule(driver_.device, info.stage.module, nullptr);
  Check(result, "compile the shader for --outputs");
  return pipeline;
}

void Reducer::Record(VkCommandBuffer commands, const StagingPool::Piece& current) const {
  const DeviceFunctions& next = driver_.next;
  const auto barrier = [&](VkPipelineStageFlags from, VkPipelineStageFlags to) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    next.CmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
  };
  const uint64_t address = current.address();
  next.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, take_step_);
  next.CmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof address, &address);
  next.CmdDispatch(commands, 1, 1, 1);
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
          VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
  next.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, reduce_);
  next.CmdDispatchIndirect(commands, current.chunk->handle(), current.offset);
  barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
}

}  // namespace shaderlog::agent
