#include "agent/layer/hazards/buffer_table.h"

#include <algorithm>

#include "lib/record/limits.h"

namespace shaderlog::agent {

void BufferTable::Add(VkBuffer handle, VkDeviceSize size) {
  const MutexLock lock(mutex_);
  const uint64_t number = ++last_number_;
  // A sparse buffer is never bound as a whole, so it keeps this memory of its own.
  buffers_[handle] = {{.number = number, .size = size}, {~number, 0, size}};
}

void BufferTable::Bind(VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset) {
  const MutexLock lock(mutex_);
  if (const auto found = buffers_.find(handle); found != buffers_.end())
    found->second.range = {reinterpret_cast<uint64_t>(memory), offset, offset + found->second.part.size};
}

void BufferTable::Name(VkBuffer handle, std::string_view name) {
  const MutexLock lock(mutex_);
  if (const auto found = buffers_.find(handle); found != buffers_.end())
    found->second.part.name = name.substr(0, kMaxLabelBytes);
}

uint64_t BufferTable::Remove(VkBuffer handle) {
  const MutexLock lock(mutex_);
  const auto removed = buffers_.extract(handle);
  return removed ? removed.mapped().part.number : 0;
}

std::optional<PlacedPart> BufferTable::Find(const VkDescriptorBufferInfo& info) const {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(info.buffer);
  if (found == buffers_.end() || info.offset >= found->second.part.size || info.range == 0)
    return std::nullopt;
  PlacedPart placed = found->second;
  placed.part.offset = info.offset;
  placed.part.size = std::min(info.range, placed.part.size - info.offset);
  placed.range.begin += info.offset;
  placed.range.end = placed.range.begin + placed.part.size;
  return placed;
}

}  // namespace shaderlog::agent
