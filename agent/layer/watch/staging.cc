#include "agent/layer/watch/staging.h"

#include <algorithm>

#include "base/units.h"

namespace shaderlog::agent {
namespace {

// Devices allow few allocations, so small copies share one.
constexpr size_t kLeastChunkBytes = 4 * kMiB;
constexpr size_t kMaxIdleChunks = 64;
constexpr size_t kAlignment = 64;

}  // namespace

StagingPool::Chunk StagingPool::Take(size_t at_least) {
  const size_t size = std::max(at_least, kLeastChunkBytes);
  {
    const std::lock_guard lock(mutex_);
    if (const auto idle = std::ranges::find(idle_, size, &Chunk::size); idle != idle_.end()) {
      Chunk chunk = std::move(*idle);
      idle_.erase(idle);
      return chunk;
    }
    // Sizes that are no longer asked for would pile up.
    std::erase_if(idle_, [](const Chunk& chunk) { return chunk.size != kLeastChunkBytes; });
    idle_.reserve(kMaxIdleChunks);  // So that giving one back can't fail.
  }
  return {MappedBuffer::ForReadback(driver_, size), size};
}

void StagingPool::Give(Chunk chunk) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMaxIdleChunks) idle_.push_back(std::move(chunk));
}

Staging::~Staging() {
  for (StagingPool::Chunk& chunk : chunks_) pool_.Give(std::move(chunk));
}

Staged Staging::Add(const VkDescriptorBufferInfo& source) {
  if (chunks_.empty() || used_ + source.range > chunks_.back().size) {
    chunks_.push_back(pool_.Take(source.range));
    used_ = 0;
  }
  const MappedBuffer& chunk = *chunks_.back().buffer;
  const Staged staged{{chunk.handle(), used_, source.range}, static_cast<const char*>(chunk.data()) + used_};
  planned_.push_back({source.buffer, chunk.handle(), {source.offset, used_, source.range}});
  used_ += (source.range + kAlignment - 1) / kAlignment * kAlignment;
  bytes_ += source.range;
  return staged;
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
