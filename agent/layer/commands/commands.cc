// The life of command pools and buffers.
#include "agent/layer/commands/commands.h"

#include "agent/layer/commands/unsupported_commands.h"

namespace shaderlog::agent {
namespace {

void FreeAll(CommandPools::Pool& pool) {
  for (VkCommandBuffer buffer : pool) CommandBuffer::Unregister(buffer);
  pool.clear();
}

VkResult CreateCommandPool(VkDevice handle, const VkCommandPoolCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkCommandPool* pool) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().CreateCommandPool(handle, info, allocator, pool);
  if (result == VK_SUCCESS)
    device.part<CommandPools>().pools.Insert(*pool, std::make_shared<CommandPools::Pool>());
  return result;
}

void DestroyCommandPool(VkDevice handle, VkCommandPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  if (const auto state = device.part<CommandPools>().pools.Erase(pool)) FreeAll(*state);
  device.next().DestroyCommandPool(handle, pool, allocator);
}

VkResult ResetCommandPool(VkDevice handle, VkCommandPool pool, VkCommandPoolResetFlags flags) {
  Device& device = Device::Of(handle);
  const auto buffers = device.part<CommandPools>().pools.Find(pool);
  for (VkCommandBuffer buffer : *buffers) CommandBuffer::Of(buffer).Reset();
  return device.next().ResetCommandPool(handle, pool, flags);
}

VkResult AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo* info,
                                VkCommandBuffer* buffers) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().AllocateCommandBuffers(handle, info, buffers);
  if (result != VK_SUCCESS) return result;
  const auto pool = device.part<CommandPools>().pools.Find(info->commandPool);
  for (VkCommandBuffer buffer : std::span(buffers, info->commandBufferCount)) {
    pool->insert(buffer);
    CommandBuffer::Register(device, buffer);
  }
  return result;
}

void FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count, const VkCommandBuffer* buffers) {
  Device& device = Device::Of(handle);
  const auto state = device.part<CommandPools>().pools.Find(pool);
  for (VkCommandBuffer buffer : std::span(buffers, count)) {
    if (state->erase(buffer) != 0) CommandBuffer::Unregister(buffer);
  }
  device.next().FreeCommandBuffers(handle, pool, count, buffers);
}

VkResult BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.Begin(info->flags);
  return commands.next().BeginCommandBuffer(handle, info);
}

VkResult EndCommandBuffer(VkCommandBuffer handle) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  const VkResult result = commands.next().EndCommandBuffer(handle);
  return commands.failure() != VK_SUCCESS ? commands.failure() : result;
}

VkResult ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.Reset();
  return commands.next().ResetCommandBuffer(handle, flags);
}

Hooks CommandBufferHooks() {
  return {SHADERLOG_HOOK(CreateCommandPool),  SHADERLOG_HOOK(DestroyCommandPool),
          SHADERLOG_HOOK(ResetCommandPool),   SHADERLOG_HOOK(AllocateCommandBuffers),
          SHADERLOG_HOOK(FreeCommandBuffers), SHADERLOG_HOOK(BeginCommandBuffer),
          SHADERLOG_HOOK(EndCommandBuffer),   SHADERLOG_HOOK(ResetCommandBuffer)};
}

}  // namespace

void CommandPools::OnDestroying() {
  for (const auto& pool : pools.All()) FreeAll(*pool);
}

void InstallCommands(Device& device) {
  device.AddObserver<DeviceObserver>(device.AddPart<CommandPools>());
  for (const Hooks& hooks : {CommandBufferHooks(), StateCommandHooks(), WorkCommandHooks()})
    device.AddHooks(hooks);
  InstallGeneratedCommands(device);
  InstallUnsupportedCommands(device);
}

}  // namespace shaderlog::agent
