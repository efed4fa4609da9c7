// Host memory for the GPU to copy snapshots into.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "agent/layer/mapped_buffer.h"

namespace shaderlog::agent {

// Keeps chunks for reuse, since drivers are slow to allocate. Thread-safe.
class StagingPool {
 public:
  struct Chunk {
    std::unique_ptr<MappedBuffer> buffer;
    size_t size = 0;
  };

  explicit StagingPool(const Driver& driver) : driver_(driver) {}

  // Throws if the driver has no memory for it.
  Chunk Take(size_t at_least);
  void Give(Chunk chunk);

 private:
  const Driver& driver_;
  std::mutex mutex_;
  std::vector<Chunk> idle_;
};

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
  ~Staging();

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
  std::vector<StagingPool::Chunk> chunks_;
  size_t used_ = 0;  // Of the last chunk.
  size_t bytes_ = 0;
  std::vector<Copy> planned_;
};

}  // namespace shaderlog::agent
