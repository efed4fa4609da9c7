// Notes which render passes have views, so that only their pipelines' records say which view wrote them.
#include "agent/layer/chain.h"
#include "agent/layer/device.h"
#include "agent/layer/hook.h"

namespace shaderlog::agent {

// Either all of a render pass's subpasses have views, or none has. So being known is all there is to say.
struct MultiviewPass {};

namespace {

VkResult CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.CreateRenderPass(handle, info, allocator, pass);
  const auto* views = FindInChain<VkRenderPassMultiviewCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  if (result == VK_SUCCESS && views != nullptr && views->subpassCount != 0 && views->pViewMasks[0] != 0) {
    device.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  }
  return result;
}

VkResult CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2* info,
                           const VkAllocationCallbacks* allocator, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.CreateRenderPass2(handle, info, allocator, pass);
  if (result == VK_SUCCESS && info->pSubpasses[0].viewMask != 0) {
    device.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  }
  return result;
}

void DestroyRenderPass(VkDevice handle, VkRenderPass pass, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.multiview_passes.Erase(pass);
  device.next.DestroyRenderPass(handle, pass, allocator);
}

}  // namespace

Hooks RenderPassHooks() {
  return {SHADERLOG_HOOK(CreateRenderPass), SHADERLOG_HOOK(CreateRenderPass2),
          SHADERLOG_HOOK(DestroyRenderPass)};
}

}  // namespace shaderlog::agent
