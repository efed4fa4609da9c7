#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/layer/device/mapped_buffer.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Memory for tables of any size, which the host writes and shaders read. Drivers allow few allocations, so
// small blocks share one, and all are kept for reuse. Thread-safe, and it must outlive its blocks.
class TableMemory {
 public:
  struct Block {
    char* data = nullptr;
    uint64_t address = 0;
  };

  explicit TableMemory(const Driver& driver) : driver_(driver) {}

  // Throws if the driver has no memory for it.
  std::shared_ptr<const Block> Take(size_t bytes);

 private:
  const Driver& driver_;
  Mutex mutex_;
  std::vector<std::unique_ptr<MappedBuffer>> buffers_ GUARDED_BY(mutex_);
  std::map<size_t, std::vector<Block>> free_ GUARDED_BY(mutex_);  // By size, which is a power of two.
};

}  // namespace shaderlog::agent
