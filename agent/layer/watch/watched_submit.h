#pragma once

#include <deque>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/layer/watch/snapshot_job.h"

namespace shaderlog::agent {

// A submit whose batches also copy the watched buffers that they may write. The copies are part of each
// batch. So whatever waits for the batch also waits for them, and can't change the buffers first.
//
// `Batch` is VkSubmitInfo or VkSubmitInfo2.
template <typename Batch>
class WatchedSubmit : public SubmitListener {
 public:
  WatchedSubmit(const DeviceFunctions& next, ReadbackReader& reader, std::shared_ptr<SnapshotJob> job,
                std::span<const Batch> batches)
      : next_(next), reader_(reader), job_(std::move(job)), batches_(batches.begin(), batches.end()) {}

  // Makes the batch at that index copy what it writes. Throws if the driver fails.
  void AddSnapshots(size_t index, std::vector<Writes> found);

  const std::shared_ptr<SnapshotJob>& job() const { return job_; }
  // What the driver is to get.
  std::span<const Batch> batches() const { return batches_; }

  void OnSubmitted(VkResult result, const TrackedSubmit& tracked,
                   const std::shared_ptr<const Fence>& fence) override;

 private:
  using Commands =
      std::conditional_t<std::is_same_v<Batch, VkSubmitInfo>, VkCommandBuffer, VkCommandBufferSubmitInfo>;

  // `before` may be null.
  void Surround(Batch& batch, VkCommandBuffer before, VkCommandBuffer after);

  const DeviceFunctions& next_;
  ReadbackReader& reader_;
  std::shared_ptr<SnapshotJob> job_;
  std::vector<Batch> batches_;
  // What those point to.
  std::deque<std::vector<Commands>> commands_;
  std::deque<std::vector<uint32_t>> device_masks_;
  std::deque<ChainEditor> chains_;
};

}  // namespace shaderlog::agent
