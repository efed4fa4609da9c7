// Notes which render passes have views, so that only their pipelines' records say which view wrote them, and
// for
// --check hazards, their dependencies.
#include "agent/layer/chain.h"
#include "agent/layer/command_buffer.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/hazards/synchronization_hooks.h"
#include "agent/layer/hook.h"
#include "agent/layer/watch/inline_snapshots.h"

namespace shaderlog::agent {

// Either all of a render pass's subpasses have views, or none has. So being known is all there is to say.
struct MultiviewPass {};

namespace {

template <typename Info>
void NoteDependencies(const Device& device, VkRenderPass pass, const Info& info) {
  if (!device.hazards) return;
  auto dependencies = std::make_shared<std::vector<SubpassDependency>>();
  for (const auto& given : std::span(info.pDependencies, info.dependencyCount)) {
    const auto add = [&](const auto& masks) {
      dependencies->push_back({given.srcSubpass,
                               given.dstSubpass,
                               {masks.srcStageMask, masks.srcAccessMask},
                               {masks.dstStageMask, masks.dstAccessMask}});
    };
    const VkMemoryBarrier2* wider = nullptr;
    if constexpr (requires { given.pNext; })
      wider = FindInChain<VkMemoryBarrier2>(given.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
    wider != nullptr ? add(*wider) : add(given);
  }
  device.hazards->render_passes.Insert(pass, std::move(dependencies));
}

VkResult CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.CreateRenderPass(handle, info, allocator, pass);
  const auto* views = FindInChain<VkRenderPassMultiviewCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  if (result == VK_SUCCESS && views != nullptr && views->subpassCount != 0 && views->pViewMasks[0] != 0) {
    device.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  }
  if (result == VK_SUCCESS) NoteDependencies(device, *pass, *info);
  return result;
}

VkResult CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2* info,
                           const VkAllocationCallbacks* allocator, VkRenderPass* pass) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next.CreateRenderPass2(handle, info, allocator, pass);
  if (result == VK_SUCCESS && info->pSubpasses[0].viewMask != 0) {
    device.multiview_passes.Insert(*pass, std::make_shared<MultiviewPass>());
  }
  if (result == VK_SUCCESS) NoteDependencies(device, *pass, *info);
  return result;
}

void DestroyRenderPass(VkDevice handle, VkRenderPass pass, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.multiview_passes.Erase(pass);
  if (device.hazards) device.hazards->render_passes.Erase(pass);
  device.next.DestroyRenderPass(handle, pass, allocator);
}

void AfterRenderPass(const CommandBuffer& commands, VkCommandBuffer handle) {
  if (commands.device().hazards) NoteEndOfRenderPass(commands);
  if (commands.device().snapshots_every_dispatch) SnapshotAfterWork(commands, handle);
}

void CmdEndRenderPass(VkCommandBuffer handle) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdEndRenderPass(handle);
  AfterRenderPass(commands, handle);
}

void CmdEndRenderPass2(VkCommandBuffer handle, const VkSubpassEndInfo* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdEndRenderPass2(handle, info);
  AfterRenderPass(commands, handle);
}

}  // namespace

Hooks RenderPassHooks() {
  return {SHADERLOG_HOOK(CreateRenderPass), SHADERLOG_HOOK(CreateRenderPass2),
          SHADERLOG_HOOK(DestroyRenderPass)};
}

Hooks RenderPassEndHooks() { return {SHADERLOG_HOOK(CmdEndRenderPass), SHADERLOG_HOOK(CmdEndRenderPass2)}; }

}  // namespace shaderlog::agent
