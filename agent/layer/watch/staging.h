// Host memory for the GPU to copy snapshots into.
#pragma once

#include <string_view>
#include <vector>

#include "agent/layer/device/staging_pool.h"

namespace shaderlog::agent {

// Where a copy goes, and where the host finds it once it has been made.
struct Staged {
  VkDescriptorBufferInfo range{};
  const char* data = nullptr;

  std::string_view bytes() const { return {data, range.range}; }
};

// Copies, and the memory that they go to. The GPU must be done with them when it is destroyed.
class Staging {
 public:
  explicit Staging(StagingPool& pool) : pool_(pool) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  size_t bytes() const { return bytes_; }
  // Plans a copy of `source`.
  Staged Add(const VkDescriptorBufferInfo& source);
  bool has_planned() const { return !planned_.empty(); }
  // Records the planned copies. They wait for the stages `after`, and all later commands wait for them.
  void Record(const DeviceFunctions& next, VkCommandBuffer commands, VkPipelineStageFlags after);

 private:
  struct Copy {
    VkBuffer from, to;
    VkBufferCopy region;
  };

  StagingPool& pool_;
  std::vector<StagingPool::Piece> pieces_;
  size_t bytes_ = 0;
  std::vector<Copy> planned_;
};

}  // namespace shaderlog::agent
