// Widens pipeline layouts, and translates the program's pushes to match.
#include "agent/layer/chain.h"
#include "agent/layer/command_buffer.h"
#include "agent/layer/hook.h"
#include "agent/layer/resources/descriptor_set.h"

namespace shaderlog::agent {
namespace {

VkResult CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkPipelineLayout* layout) {
  Device& device = Device::Of(handle);
  auto pushes = device.push_layouts.For({info->pPushConstantRanges, info->pushConstantRangeCount});
  VkPipelineLayoutCreateInfo widened = *info;
  widened.pushConstantRangeCount = static_cast<uint32_t>(pushes->ranges().size());
  widened.pPushConstantRanges = pushes->ranges().data();
  const VkResult result = device.next.CreatePipelineLayout(handle, &widened, allocator, layout);
  if (result != VK_SUCCESS) return result;
  device.layouts.Insert(*layout, std::move(pushes));
  if (device.descriptors) device.descriptors->AddPipelineLayout(*layout, *info);
  return result;
}

void DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.layouts.Erase(layout);
  if (device.descriptors) device.descriptors->pipeline_layouts.Erase(layout);
  device.next.DestroyPipelineLayout(handle, layout, allocator);
}

void CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages,
                      uint32_t offset, uint32_t size, const void* values) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  if (!commands.Push(layout, offset, size, values)) {
    commands.device().next.CmdPushConstants(handle, layout, stages, offset, size, values);
  }
}

#ifdef VK_KHR_maintenance6
void CmdPushConstants2KHR(VkCommandBuffer handle, const VkPushConstantsInfoKHR* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  // The layout may also be described in place.
  const auto* described =
      FindInChain<VkPipelineLayoutCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  if (info->layout == VK_NULL_HANDLE && described != nullptr) {
    const std::span ranges(described->pPushConstantRanges, described->pushConstantRangeCount);
    commands.Push(*commands.device().push_layouts.For(ranges), info->offset, info->size, info->pValues);
  } else if (!commands.Push(info->layout, info->offset, info->size, info->pValues)) {
    commands.device().next.CmdPushConstants2KHR(handle, info);
  }
}
#endif

}  // namespace

Hooks PushConstantHooks() {
  return {
      SHADERLOG_HOOK(CreatePipelineLayout),
      SHADERLOG_HOOK(DestroyPipelineLayout),
      SHADERLOG_HOOK(CmdPushConstants),
#ifdef VK_KHR_maintenance6
      SHADERLOG_HOOK(CmdPushConstants2KHR),
#endif
  };
}

}  // namespace shaderlog::agent
