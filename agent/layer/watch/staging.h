// Host memory for the GPU to copy snapshots into.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "agent/layer/device/mapped_buffer.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Drivers are slow to allocate and allow few allocations. So chunks are kept for reuse, and small copies
// share one, whichever submits they belong to. Thread-safe.
class StagingPool {
 public:
  // A chunk is reused once all its pieces are gone.
  struct Piece {
    std::shared_ptr<const MappedBuffer> chunk;
    size_t offset = 0;
  };

  explicit StagingPool(const Driver& driver) : driver_(driver) {}

  // Throws if the driver has no memory for it.
  Piece Take(size_t bytes);

 private:
  struct Chunk {
    std::unique_ptr<MappedBuffer> buffer;
    size_t size = 0;
  };

  std::shared_ptr<const MappedBuffer> Lend(size_t size);
  std::unique_ptr<MappedBuffer> TakeIdle(size_t size);

  const Driver& driver_;
  Mutex idle_mutex_;
  std::vector<Chunk> idle_ GUARDED_BY(idle_mutex_);
  Mutex shared_mutex_ ACQUIRED_BEFORE(idle_mutex_);
  Piece shared_ GUARDED_BY(shared_mutex_);  // What is left of the chunk that small copies go to.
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
