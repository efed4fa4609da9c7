// Notes which render passes have views. Only the records of their pipelines say which view wrote them.
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

namespace {

VkResult CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo* info,
                          const VkAllocationCallbacks* /*allocator*/, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  auto& pipelines = device.part<Pipelines>();
  const VkResult result = pipelines.shared.render_passes.Create(device.next().CreateRenderPass, info, pass);
  if (result != VK_SUCCESS) return result;
  const auto* views = FindInChain<VkRenderPassMultiviewCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  if (views != nullptr && views->subpassCount != 0 && views->pViewMasks[0] != 0)
    pipelines.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  device.Notify(&PipelineObserver::OnRenderPassCreated, *pass, *info);
  return result;
}

VkResult CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2* info,
                           const VkAllocationCallbacks* /*allocator*/, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  auto& pipelines = device.part<Pipelines>();
  const VkResult result = pipelines.shared.render_passes.Create(device.next().CreateRenderPass2, info, pass);
  if (result != VK_SUCCESS) return result;
  if (info->pSubpasses[0].viewMask != 0)
    pipelines.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  device.Notify(&PipelineObserver::OnRenderPass2Created, *pass, *info);
  return result;
}

void DestroyRenderPass(VkDevice handle, VkRenderPass pass, const VkAllocationCallbacks* /*allocator*/) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().multiview_passes.Erase(pass);
  device.Notify(&PipelineObserver::OnRenderPassDestroying, pass);
  device.part<Pipelines>().shared.render_passes.Destroy(pass);
}

}  // namespace

Hooks RenderPassHooks() {
  return {SHADERLOG_HOOK(CreateRenderPass), SHADERLOG_HOOK(CreateRenderPass2),
          SHADERLOG_HOOK(DestroyRenderPass)};
}

}  // namespace shaderlog::agent
