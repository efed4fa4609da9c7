#include "agent/layer/device/slot_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "lib/base/assert.h"

namespace shaderlog::agent {

SlotPool::SlotPool(const Driver& driver)
    : driver_(driver),
      page_bytes_(std::max<size_t>(kMinPageBytes,
                                   std::bit_ceil(sizeof(Slot) + std::max(driver.traits.push_constant_bytes,
                                                                         driver.traits.push_data_bytes)))) {}

void SlotPool::Prepare() {
  const MutexLock lock(mutex_);
  if (buffers_.empty()) Grow();
}

SlotPool::Page SlotPool::Take() {
  const MutexLock lock(mutex_);
  if (free_.empty()) Grow();
  const Page page = free_.back();
  free_.pop_back();
  return page;
}

void SlotPool::Give(std::span<const Page> pages) {
  if (pages.empty()) return;
  const MutexLock lock(mutex_);
  free_.insert(free_.end(), pages.begin(), pages.end());
}

// Each buffer doubles the pool, since a device allows only so many allocations.
void SlotPool::Grow() {
  const size_t pages = size_t{64} << std::min<size_t>(buffers_.size(), 10);
  const MappedBuffer& buffer = *buffers_.emplace_back(MappedBuffer::ForUpload(driver_, pages * page_bytes_));
  free_.reserve(free_.capacity() + pages);  // So that Give can't fail.
  for (size_t offset = 0; offset < pages * page_bytes_; offset += page_bytes_) {
    free_.push_back({static_cast<char*>(buffer.data()) + offset, buffer.address() + offset});
  }
}

SlotRef SlotLease::Add(std::span<const uint32_t> push_constants) {
  constexpr size_t kSlotWords = sizeof(Slot) / sizeof(uint32_t);
  const auto [words, address] = AddWords(kSlotWords + push_constants.size());
  std::ranges::copy(push_constants, words.begin() + kSlotWords);
  return {reinterpret_cast<Slot*>(words.data()), address};
}

DeviceWords SlotLease::AddWords(size_t count) {
  const size_t bytes = (count * sizeof(uint32_t) + alignof(Slot) - 1) / alignof(Slot) * alignof(Slot);
  if (pages_.empty() || used_ + bytes > pool_.page_bytes_) {
    pages_.push_back(pool_.Take());
    std::memset(pages_.back().data, 0, pool_.page_bytes_);  // Far quicker across a bus than slot by slot.
    used_ = 0;
  }
  const size_t offset = used_;
  used_ += bytes;
  SHADERLOG_ASSERT(used_ <= pool_.page_bytes_);
  return {{reinterpret_cast<uint32_t*>(pages_.back().data + offset), count}, pages_.back().address + offset};
}

}  // namespace shaderlog::agent
