// Barriers, events, subpasses and sparse bindings, and what the host does to events and timelines.
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/hazards/checked_submit.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

using Barriers = std::vector<ResourceUsageLog::Barrier>;

void Note(const CommandBuffer& commands, BarrierKind kind, Barriers barriers,
          VkEvent event = VK_NULL_HANDLE) {
  UsageRecorder(commands).AddOperation(ResourceUsageLog::Synchronization{kind, event, std::move(barriers)});
}

// The two halves of a transfer between queue families both name one transition, so neither counts as it.
template <typename ImageBarrier>
void SetImage(ResourceUsageLog::Barrier& barrier, const ImageBarrier& given) {
  barrier.is_for_image = true;
  barrier.image = {given.image, given.subresourceRange};
  barrier.changes_layout =
      given.oldLayout != given.newLayout && given.srcQueueFamilyIndex == given.dstQueueFamilyIndex;
}

// In the first API, a command's barriers share its stages, which it orders even if it has none.
Barriers BarriersOf(VkPipelineStageFlags source, VkPipelineStageFlags target,
                    std::span<const VkMemoryBarrier> globals, std::span<const VkBufferMemoryBarrier> buffers,
                    std::span<const VkImageMemoryBarrier> images) {
  Barriers barriers;
  const auto add = [&](const auto& barrier) -> ResourceUsageLog::Barrier& {
    return barriers.emplace_back(
        ResourceUsageLog::Barrier{{source, barrier.srcAccessMask}, {target, barrier.dstAccessMask}});
  };
  for (const VkMemoryBarrier& barrier : globals) add(barrier);
  for (const auto& barrier : buffers)
    add(barrier).region = VkDescriptorBufferInfo{barrier.buffer, barrier.offset, barrier.size};
  for (const VkImageMemoryBarrier& barrier : images) SetImage(add(barrier), barrier);
  if (barriers.empty()) add(VkMemoryBarrier());
  return barriers;
}

Barriers BarriersOf(const VkDependencyInfo& info) {
  Barriers barriers;
  const auto add = [&](const auto& barrier) -> ResourceUsageLog::Barrier& {
    return barriers.emplace_back(ResourceUsageLog::Barrier{{barrier.srcStageMask, barrier.srcAccessMask},
                                                           {barrier.dstStageMask, barrier.dstAccessMask}});
  };
  for (const auto& barrier : std::span(info.pMemoryBarriers, info.memoryBarrierCount)) add(barrier);
  for (const auto& barrier : std::span(info.pBufferMemoryBarriers, info.bufferMemoryBarrierCount))
    add(barrier).region = VkDescriptorBufferInfo{barrier.buffer, barrier.offset, barrier.size};
  for (const auto& barrier : std::span(info.pImageMemoryBarriers, info.imageMemoryBarrierCount))
    SetImage(add(barrier), barrier);
  if (const auto* ranges = FindInChain<VkMemoryRangeBarriersInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_MEMORY_RANGE_BARRIERS_INFO_KHR)) {
    for (const auto& barrier : std::span(ranges->pMemoryRangeBarriers, ranges->memoryRangeBarrierCount))
      add(barrier).region = barrier.addressRange;
  }
  if (const auto* tensors =
          FindInChain<VkTensorDependencyInfoARM>(info.pNext, VK_STRUCTURE_TYPE_TENSOR_DEPENDENCY_INFO_ARM)) {
    for (const auto& barrier : std::span(tensors->pTensorMemoryBarriers, tensors->tensorMemoryBarrierCount))
      add(barrier).is_for_image = true;
  }
  if (const auto* barrier =
          FindInChain<VkTensorMemoryBarrierARM>(info.pNext, VK_STRUCTURE_TYPE_TENSOR_MEMORY_BARRIER_ARM)) {
    add(*barrier).is_for_image = true;
  }
  return barriers;
}

void CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags source, VkPipelineStageFlags target,
                        VkDependencyFlags flags, uint32_t global_count, const VkMemoryBarrier* globals,
                        uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPipelineBarrier(handle, source, target, flags, global_count, globals, buffer_count,
                                     buffers, image_count, images);
  Note(commands, BarrierKind::kPipeline,
       BarriersOf(source, target, {globals, global_count}, {buffers, buffer_count}, {images, image_count}));
}

void CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPipelineBarrier2(handle, info);
  Note(commands, BarrierKind::kPipeline, BarriersOf(*info));
}

void CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdSetEvent(handle, event, stages);
  Note(commands, BarrierKind::kSetEvent, {{.source = {stages}}}, event);
}

void CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdSetEvent2(handle, event, info);
  Scope source;
  for (const ResourceUsageLog::Barrier& barrier : BarriersOf(*info)) source.stages |= barrier.source.stages;
  Note(commands, BarrierKind::kSetEvent, {{.source = source}}, event);
}

void CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent* events, VkPipelineStageFlags source,
                   VkPipelineStageFlags target, uint32_t global_count, const VkMemoryBarrier* globals,
                   uint32_t buffer_count, const VkBufferMemoryBarrier* buffers, uint32_t image_count,
                   const VkImageMemoryBarrier* images) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdWaitEvents(handle, count, events, source, target, global_count, globals, buffer_count,
                                buffers, image_count, images);
  const Barriers barriers =
      BarriersOf(source, target, {globals, global_count}, {buffers, buffer_count}, {images, image_count});
  // The transitions come once, after all of the events.
  Barriers without_transitions = barriers;
  for (ResourceUsageLog::Barrier& barrier : without_transitions) barrier.changes_layout = false;
  for (uint32_t i = 0; i < count; ++i)
    Note(commands, BarrierKind::kWaitEvent, i + 1 == count ? barriers : without_transitions, events[i]);
}

void CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent* events,
                    const VkDependencyInfo* infos) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdWaitEvents2(handle, count, events, infos);
  for (uint32_t i = 0; i < count; ++i)
    Note(commands, BarrierKind::kWaitEvent, BarriersOf(infos[i]), events[i]);
}

template <auto kNext, typename Contents>
void CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo* info, Contents contents) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, info, contents);
  commands.device().part<HazardChecker>().BeginRenderPass(commands, info->renderPass);
}

template <auto kNext, typename... Args>
void CmdNextSubpass(VkCommandBuffer handle, Args... args) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, args...);
  commands.device().part<HazardChecker>().NextSubpass(commands);
}

VkResult GetEventStatus(VkDevice handle, VkEvent event) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().GetEventStatus(handle, event);
  if (result == VK_EVENT_SET) device.Guard([&] { device.part<HazardChecker>().OnEventSeenSet(event); });
  return device.CheckForLoss(result);
}

void DestroyEvent(VkDevice handle, VkEvent event, const VkAllocationCallbacks* allocator) {
  const Device& device = Device::Of(handle);
  device.part<HazardChecker>().OnEventDestroying(event);
  device.next().DestroyEvent(handle, event, allocator);
}

VkResult CreateSemaphore(VkDevice handle, const VkSemaphoreCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkSemaphore* semaphore) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().CreateSemaphore(handle, info, allocator, semaphore);
  const auto* type =
      FindInChain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  if (result == VK_SUCCESS && type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE)
    device.Guard([&] { device.part<HazardChecker>().OnTimelineCreated(*semaphore, type->initialValue); });
  return result;
}

// A sparse binding has no access that is checked, but its semaphores and its fence pass an order on.
VkResult QueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) {
  Device& device = Device::Of(queue);
  device.Guard([&] {
    std::vector<QueuedBatch> batches;
    for (const VkBindSparseInfo& info : std::span(infos, count)) batches.push_back(SparseBatchOf(info));
    if (fence != VK_NULL_HANDLE) batches.push_back({.fence = IdOf<FenceId>(fence)});
    device.part<HazardChecker>().BindSparse(queue, std::move(batches));
  });
  return device.CheckForLoss(device.next().QueueBindSparse(queue, count, infos, fence));
}

// The checker is told first. Once the driver has the signal, another thread may see the waiting work finish.
VkResult SignalSemaphore(VkDevice handle, const VkSemaphoreSignalInfo* info) {
  Device& device = Device::Of(handle);
  device.Guard([&] { device.part<HazardChecker>().OnSignalFromHost(info->semaphore, info->value); });
  return device.next().SignalSemaphore(handle, info);
}

}  // namespace

Hooks SynchronizationHooks() {
  using Next = DeviceFunctions;
  return {
      SHADERLOG_HOOK(CmdPipelineBarrier),
      SHADERLOG_HOOK(CmdPipelineBarrier2),
      SHADERLOG_HOOK(CmdSetEvent),
      SHADERLOG_HOOK(CmdSetEvent2),
      SHADERLOG_HOOK(CmdWaitEvents),
      SHADERLOG_HOOK(CmdWaitEvents2),
      SHADERLOG_HOOK_AS(CmdBeginRenderPass,
                        &CmdBeginRenderPass<&Next::CmdBeginRenderPass, VkSubpassContents>),
      SHADERLOG_HOOK_AS(CmdBeginRenderPass2,
                        &CmdBeginRenderPass<&Next::CmdBeginRenderPass2, const VkSubpassBeginInfo*>),
      SHADERLOG_HOOK_AS(CmdNextSubpass, &CmdNextSubpass<&Next::CmdNextSubpass, VkSubpassContents>),
      SHADERLOG_HOOK_AS(
          CmdNextSubpass2,
          &CmdNextSubpass<&Next::CmdNextSubpass2, const VkSubpassBeginInfo*, const VkSubpassEndInfo*>),
      SHADERLOG_HOOK(GetEventStatus),
      SHADERLOG_HOOK(DestroyEvent),
      SHADERLOG_HOOK(CreateSemaphore),
      SHADERLOG_HOOK(SignalSemaphore),
      SHADERLOG_HOOK(QueueBindSparse),
  };
}

}  // namespace shaderlog::agent
