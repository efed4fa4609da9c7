// Host memory for the GPU to write results into.
#pragma once

#include <memory>
#include <vector>

#include "agent/layer/device/mapped_buffer.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Drivers are slow to allocate and allow few allocations. So chunks are kept for reuse, and small pieces
// share one, whichever submits they belong to. Thread-safe.
class StagingPool {
 public:
  // A chunk is reused once all its pieces are gone.
  struct Piece {
    std::shared_ptr<const MappedBuffer> chunk;
    size_t offset = 0;

    template <typename T>
    T* as() const {
      return reinterpret_cast<T*>(static_cast<char*>(chunk->data()) + offset);
    }
    uint64_t address() const { return chunk->address() + offset; }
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
  Piece shared_ GUARDED_BY(shared_mutex_);  // What is left of the chunk that small pieces go to.
};

}  // namespace shaderlog::agent
