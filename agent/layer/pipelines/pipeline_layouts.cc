// Widens the push constant ranges of pipeline layouts, as push_layout.h explains.
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {
namespace {

VkResult CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                              const VkAllocationCallbacks* allocator, VkPipelineLayout* layout) {
  Device& device = Device::Of(handle);
  auto pushes =
      device.part<Pipelines>().push_layouts.For({info->pPushConstantRanges, info->pushConstantRangeCount});
  VkPipelineLayoutCreateInfo widened = *info;
  pushes->WriteRangesTo(widened);
  const VkResult result = device.next().CreatePipelineLayout(handle, &widened, allocator, layout);
  if (result != VK_SUCCESS) return result;
  device.part<Pipelines>().layouts.Insert(*layout, std::move(pushes));
  device.Notify(&PipelineObserver::OnPipelineLayoutCreated, *layout, *info);
  return result;
}

void DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().layouts.Erase(layout);
  device.Notify(&PipelineObserver::OnPipelineLayoutDestroying, layout);
  device.next().DestroyPipelineLayout(handle, layout, allocator);
}

}  // namespace

Hooks PipelineLayoutHooks() {
  return {SHADERLOG_HOOK(CreatePipelineLayout), SHADERLOG_HOOK(DestroyPipelineLayout)};
}

}  // namespace shaderlog::agent
