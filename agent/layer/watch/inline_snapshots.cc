#include "agent/layer/watch/inline_snapshots.h"

#include "agent/layer/command_buffer.h"
#include "agent/layer/hook.h"
#include "agent/layer/watch/watcher.h"

namespace shaderlog::agent {
namespace {

void TakeSnapshots(Device& device, Recording& recording, VkCommandBuffer handle) {
  Watcher& watcher = *device.watcher;
  Trail& trail = recording.trail;
  const std::lock_guard lock(watcher.planning_mutex);
  if (!trail.snapshots) {
    trail.snapshots = std::make_shared<InlineSnapshots>(watcher.rules, watcher.descriptors, watcher.staging);
    std::erase_if(watcher.recorded, [](const auto& snapshots) { return snapshots.expired(); });
    watcher.recorded.push_back(trail.snapshots);
  }
  auto& [tracker, position, staging, copies, sources, holds] = *trail.snapshots;
  tracker.Follow(recording, position);
  for (const Writes& writes : tracker.Take()) {
    if (writes.inline_copy != nullptr) continue;  // A secondary has taken it.
    if (staging.bytes() + writes.target.data.size > watcher.inline_limit) {
      device.capture.notices().Add(
          "watch",
          fmt::format("a command buffer's snapshots have filled {}, so its later dispatches share one at "
                      "the end of their batch; raise --buffer-size",
                      FormatSize(watcher.inline_limit)));
      continue;
    }
    sources.insert(writes.target.data.buffer);
    if (writes.target.cursor) sources.insert(writes.target.cursor->buffer);
    copies.push_back(StagedTarget::Of(writes.target, staging));
    trail.events.push_back({recording.steps.size(), Trail::Snapshot{copies.size() - 1}});
  }
  if (staging.has_planned()) staging.Record(device.next, handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

void CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdBeginRendering(handle, info);
  if (commands.recording())
    commands.recording()->trail.suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
}

void CmdEndRendering(VkCommandBuffer handle) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdEndRendering(handle);
  if (commands.recording() && !commands.recording()->trail.suspends) SnapshotAfterWork(commands, handle);
}

}  // namespace

void SnapshotAfterWork(const CommandBuffer& commands, VkCommandBuffer handle) {
  Device& device = commands.device();
  if (commands.recording() && device.watcher->is_active()) {
    device.Guard([&] { TakeSnapshots(device, *commands.recording(), handle); });
  }
}

Hooks InlineSnapshotHooks() { return {SHADERLOG_HOOK(CmdBeginRendering), SHADERLOG_HOOK(CmdEndRendering)}; }

}  // namespace shaderlog::agent
