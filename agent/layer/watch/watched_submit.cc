#include "agent/layer/watch/watched_submit.h"

#include <set>

namespace shaderlog::agent {
namespace {

bool Waits(const VkSubmitInfo& batch) { return batch.waitSemaphoreCount != 0; }
bool Waits(const VkSubmitInfo2& batch) { return batch.waitSemaphoreInfoCount != 0; }

VkCommandBuffer RecordCopies(const DeviceFunctions& next, SnapshotJob& job, VkPipelineStageFlags after) {
  if (!job.staging.has_planned()) return VK_NULL_HANDLE;
  VkCommandBuffer commands = job.commands.Begin();
  job.staging.Record(next, commands, after);
  Check(next.EndCommandBuffer(commands), "record a snapshot");
  return commands;
}

// Adds one batch's snapshots to the job. Returns the command buffers to go before the batch's own, which
// copies the counts that it starts from, and after them.
std::pair<VkCommandBuffer, VkCommandBuffer> AddToJob(const DeviceFunctions& next, SnapshotJob& job,
                                                     std::vector<Writes> found, bool batch_waits) {
  const size_t first = job.snapshots.size();
  // Shaders that wrote a count earlier are already ordered by their own snapshot, unless there was none, as
  // when they wrote a cursor alone, or they ran on another queue. Leaving them out keeps the program's races.
  bool waits_for_shaders = batch_waits;
  std::set<Target> seen;
  for (Writes& writes : found) {
    const Target& target = writes.target;
    std::optional<Staged> count_before;
    if (seen.insert(target.start()).second && target.rule->layout.is_counted() && !writes.follows_clear &&
        !writes.was_cleared && target.cursor.value_or(target.data).size >= sizeof(uint32_t)) {
      count_before = job.staging.Add(target.first_word());
      waits_for_shaders |= target.cursor || !target.data.buffer->was_copied.exchange(true);
    }
    job.snapshots.push_back({std::move(writes), {}, count_before});
  }
  VkCommandBuffer before = RecordCopies(
      next, job, waits_for_shaders ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT : VK_PIPELINE_STAGE_TRANSFER_BIT);

  for (Snapshot& snapshot : std::span(job.snapshots).subspan(first)) {
    Writes& writes = snapshot.writes;
    snapshot.copy = StagedTarget::Of(writes.target, job.staging, std::exchange(writes.inline_copy, nullptr));
  }
  return {before, RecordCopies(next, job, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT)};
}

template <typename T>
std::vector<T> Surrounded(std::span<const T> middle, bool has_before, const T& before, const T& after) {
  std::vector<T> all;
  if (has_before) all.push_back(before);
  all.insert(all.end(), middle.begin(), middle.end());
  all.push_back(after);
  return all;
}

}  // namespace

template <typename Batch>
void WatchedSubmit<Batch>::AddSnapshots(size_t index, std::vector<Writes> found) {
  const auto [before, after] = AddToJob(next_, *job_, std::move(found), Waits(batches_[index]));
  Surround(batches_[index], before, after);
}

template <typename Batch>
void WatchedSubmit<Batch>::OnSubmitted(VkResult result, const TrackedSubmit& tracked,
                                       const std::shared_ptr<const Fence>& fence) {
  reader_.OnSubmitted(job_, result, tracked, fence);
}

template <>
void WatchedSubmit<VkSubmitInfo>::Surround(VkSubmitInfo& batch, VkCommandBuffer before,
                                           VkCommandBuffer after) {
  const bool has_before = before != VK_NULL_HANDLE;
  const auto& commands = commands_.emplace_back(
      Surrounded({batch.pCommandBuffers, batch.commandBufferCount}, has_before, before, after));
  batch.pCommandBuffers = commands.data();
  batch.commandBufferCount = static_cast<uint32_t>(commands.size());
  if (auto* group = chains_.emplace_back(batch.pNext)
                        .Edit<VkDeviceGroupSubmitInfo>(VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO)) {
    const auto& masks = device_masks_.emplace_back(
        Surrounded({group->pCommandBufferDeviceMasks, group->commandBufferCount}, has_before, 1U, 1U));
    group->pCommandBufferDeviceMasks = masks.data();
    group->commandBufferCount = static_cast<uint32_t>(masks.size());
  }
}

template <>
void WatchedSubmit<VkSubmitInfo2>::Surround(VkSubmitInfo2& batch, VkCommandBuffer before,
                                            VkCommandBuffer after) {
  constexpr VkStructureType kType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO;
  const auto& commands = commands_.emplace_back(
      Surrounded<Commands>({batch.pCommandBufferInfos, batch.commandBufferInfoCount},
                           before != VK_NULL_HANDLE, {kType, nullptr, before}, {kType, nullptr, after}));
  batch.pCommandBufferInfos = commands.data();
  batch.commandBufferInfoCount = static_cast<uint32_t>(commands.size());
}

template class WatchedSubmit<VkSubmitInfo>;
template class WatchedSubmit<VkSubmitInfo2>;

}  // namespace shaderlog::agent
