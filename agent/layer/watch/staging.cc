#include "agent/layer/watch/staging.h"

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

Staged Staging::Add(const VkDescriptorBufferInfo& source) {
  const auto& [chunk, offset] = pieces_.emplace_back(pool_.Take(source.range));
  planned_.push_back({source.buffer, chunk->handle(), {source.offset, offset, source.range}});
  bytes_ += source.range;
  return {{chunk->handle(), offset, source.range}, static_cast<const char*>(chunk->data()) + offset};
}

void Staging::Record(const DeviceFunctions& next, VkCommandBuffer commands, VkPipelineStageFlags after) {
  const VkMemoryBarrier before{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
  next.CmdPipelineBarrier(commands, after, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &before, 0, nullptr, 0,
                          nullptr);
  for (const Copy& copy : std::exchange(planned_, {}))
    next.CmdCopyBuffer(commands, copy.from, copy.to, 1, &copy.region);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
}

}  // namespace shaderlog::agent
