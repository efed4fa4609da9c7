// The life of command pools and buffers.
#include "agent/layer/command_buffer.h"
#include "agent/layer/hook.h"

namespace shaderlog::agent {
namespace {

VkResult CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.CreateCommandPool(handle, info, allocator, pool);
  if (result == VK_SUCCESS) device.pools.Insert(*pool, std::make_shared<CommandPool>());
  return result;
}

void DestroyCommandPool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  if (const auto state = device.pools.Erase(pool)) state->FreeAll();
  device.next.DestroyCommandPool(handle, pool, allocator);
}

VkResult ResetCommandPool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  Device& device = Device::Of(handle);
  for (VkCommandBuffer buffer : device.pools.Find(pool)->buffers) CommandBuffer::Of(buffer).Reset();
  return device.next.ResetCommandPool(handle, pool, flags);
}

VkResult AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo* info,
                                VkCommandBuffer* buffers) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS) return result;
  const auto pool = device.pools.Find(info->commandPool);
  for (VkCommandBuffer buffer : std::span(buffers, info->commandBufferCount)) {
    pool->buffers.insert(buffer);
    CommandBuffer::All().Insert(buffer, std::make_shared<CommandBuffer>(device, buffer));
  }
  return result;
}

void FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = Device::Of(handle);
  const auto state = device.pools.Find(pool);
  for (VkCommandBuffer buffer : std::span(buffers, count)) {
    if (state->buffers.erase(buffer) != 0) CommandBuffer::All().Erase(buffer);
  }
  device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

VkResult BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.Begin(info->flags);
  return commands.device().next.BeginCommandBuffer(handle, info);
}

VkResult EndCommandBuffer(VkCommandBuffer handle) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  const VkResult result = commands.device().next.EndCommandBuffer(handle);
  return commands.is_broken() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : result;
}

VkResult ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.Reset();
  return commands.device().next.ResetCommandBuffer(handle, flags);
}

void CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdBindPipeline(handle, point, pipeline);
  commands.BindPipeline(point, commands.device().pipelines.Find(pipeline));
}

void CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdExecuteCommands(handle, count, secondaries);
  commands.ForgetState();
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    if (const auto& recording = CommandBuffer::Of(secondary).recording())
      commands.Add(Recording::Execute{recording});
  }
}

}  // namespace

Hooks CommandBufferHooks() {
  return {SHADERLOG_HOOK(CreateCommandPool),  SHADERLOG_HOOK(DestroyCommandPool),
          SHADERLOG_HOOK(ResetCommandPool),   SHADERLOG_HOOK(AllocateCommandBuffers),
          SHADERLOG_HOOK(FreeCommandBuffers), SHADERLOG_HOOK(BeginCommandBuffer),
          SHADERLOG_HOOK(EndCommandBuffer),   SHADERLOG_HOOK(ResetCommandBuffer),
          SHADERLOG_HOOK(CmdBindPipeline),    SHADERLOG_HOOK(CmdExecuteCommands)};
}

}  // namespace shaderlog::agent
