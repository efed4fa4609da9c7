#include "agent/layer/device/staging_pool.h"

#include <algorithm>

#include "lib/base/units.h"

namespace shaderlog::agent {
namespace {

constexpr size_t kSharedChunkBytes = 4 * kMiB;
constexpr size_t kMaxIdleChunks = 64;
constexpr size_t kAlignment = 64;

}  // namespace

StagingPool::Piece StagingPool::Take(size_t bytes) {
  if (bytes > kSharedChunkBytes) return {Lend(bytes)};
  const MutexLock lock(shared_mutex_);
  if (!shared_.chunk || shared_.offset + bytes > kSharedChunkBytes) shared_ = {Lend(kSharedChunkBytes)};
  Piece piece = shared_;
  shared_.offset += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  return piece;
}

std::shared_ptr<const MappedBuffer> StagingPool::Lend(size_t size) {
  std::unique_ptr<MappedBuffer> buffer = TakeIdle(size);
  if (!buffer) buffer = MappedBuffer::ForReadback(driver_, size);
  return {buffer.release(), [this, size](MappedBuffer* returned) {
            Chunk chunk{std::unique_ptr<MappedBuffer>(returned), size};
            const MutexLock lock(idle_mutex_);
            if (idle_.size() < kMaxIdleChunks) idle_.push_back(std::move(chunk));
          }};
}

std::unique_ptr<MappedBuffer> StagingPool::TakeIdle(size_t size) {
  const MutexLock lock(idle_mutex_);
  if (const auto idle = std::ranges::find(idle_, size, &Chunk::size); idle != idle_.end()) {
    std::unique_ptr<MappedBuffer> buffer = std::move(idle->buffer);
    idle_.erase(idle);
    return buffer;
  }
  // Sizes that are no longer asked for would pile up.
  std::erase_if(idle_, [](const Chunk& chunk) { return chunk.size != kSharedChunkBytes; });
  idle_.reserve(kMaxIdleChunks);  // So that giving one back can't fail.
  return nullptr;
}

}  // namespace shaderlog::agent
