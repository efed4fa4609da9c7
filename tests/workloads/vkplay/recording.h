#pragma once

#include <span>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/work.h"

namespace vkplay {

// The command buffers of one submit, in a pool of their own.
class Recording {
 public:
  explicit Recording(const Device& device);

  // Replaces what was recorded before, which must not be pending.
  void Record(const Work& work, uint32_t frame);

  // Two with --suspend or --preprocess, else one.
  std::span<const VkCommandBuffer> primaries() const { return primaries_; }

 private:
  void RecordPart(size_t part, VkCommandBuffer primary, const Work& work, uint32_t frame);

  const Device& device_;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer prologue_{};  // With --preprocess, the first of the primaries.
  std::vector<VkCommandBuffer> primaries_;
  std::vector<VkCommandBuffer> secondaries_;  // One for each primary, or none.
};

}  // namespace vkplay
