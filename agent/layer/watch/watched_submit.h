#pragma once

#include <deque>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "agent/layer/chain.h"
#include "agent/layer/device.h"
#include "agent/layer/recording.h"

namespace shaderlog::agent {

struct SnapshotJob;

// A submit whose batches also copy the watched buffers that they may write. The copies are part of each
// batch, so whatever waits for it waits for them, and can't change the buffers first.
//
// `Batch` is VkSubmitInfo or VkSubmitInfo2.
template <typename Batch>
class WatchedSubmit {
 public:
  using Recordings = std::vector<std::shared_ptr<Recording>>;

  // Null if there is nothing to copy. `recordings` is by batch.
  static std::unique_ptr<WatchedSubmit> Plan(Device& device, uint32_t family, std::span<const Batch> batches,
                                             std::span<const Recordings> recordings);

  WatchedSubmit(Device& device, std::span<const Batch> batches)
      : device_(device), batches_(batches.begin(), batches.end()) {}

  // What the driver is to get.
  std::span<const Batch> batches() const { return batches_; }
  // Must follow the driver's call. `fence` comes after the batches, and is null if capture has stopped.
  void Conclude(VkResult result, const TrackedSubmit& ticket, std::shared_ptr<const Fence> fence) const;

 private:
  using Commands =
      std::conditional_t<std::is_same_v<Batch, VkSubmitInfo>, VkCommandBuffer, VkCommandBufferSubmitInfo>;

  // `before` may be null.
  void Surround(Batch& batch, VkCommandBuffer before, VkCommandBuffer after);

  Device& device_;
  std::shared_ptr<SnapshotJob> job_;
  std::vector<Batch> batches_;
  // What those point to.
  std::deque<std::vector<Commands>> commands_;
  std::deque<std::vector<uint32_t>> device_masks_;
  std::deque<ChainEditor> chains_;
};

}  // namespace shaderlog::agent
