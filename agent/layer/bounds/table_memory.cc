#include "agent/layer/bounds/table_memory.h"

#include <algorithm>
#include <bit>

#include "lib/base/units.h"

namespace shaderlog::agent {

std::shared_ptr<const TableMemory::Block> TableMemory::Take(size_t bytes) {
  constexpr size_t kLeastBlockBytes = 1024;
  constexpr size_t kLeastBufferBytes = kMiB / 4;
  const size_t size = std::bit_ceil(std::max(bytes, kLeastBlockBytes));
  Block block;
  {
    const MutexLock lock(mutex_);
    std::vector<Block>& free = free_[size];
    if (free.empty()) {
      const size_t total = std::max(size, kLeastBufferBytes);
      const MappedBuffer& buffer = *buffers_.emplace_back(MappedBuffer::ForUpload(driver_, total));
      free.reserve(free.capacity() + total / size);  // So that giving one back can't fail.
      for (size_t offset = 0; offset < total; offset += size)
        free.push_back({static_cast<char*>(buffer.data()) + offset, buffer.address() + offset});
    }
    block = free.back();
    free.pop_back();
  }
  return {new Block(block), [this, size](const Block* returned) {
            const std::unique_ptr<const Block> owned(returned);
            const MutexLock lock(mutex_);
            free_.at(size).push_back(*owned);
          }};
}

}  // namespace shaderlog::agent
