#include "agent/layer/resources/address_table.h"

#include <algorithm>
#include <bit>

namespace shaderlog::agent {

void AddressTable::Add(VkBuffer buffer, VkDeviceSize size) {
  const MutexLock lock(mutex_);
  buffers_[buffer] = {size};
}

std::optional<VkDeviceAddressRangeKHR> AddressTable::SetAddress(VkBuffer buffer, VkDeviceAddress address) {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end() || found->second.place) return std::nullopt;
  found->second.place = size_classes_[std::bit_ceil(found->second.size)].emplace(address, buffer);
  ++version_;
  return VkDeviceAddressRangeKHR{address, found->second.size};
}

void AddressTable::Remove(VkBuffer buffer) {
  const MutexLock lock(mutex_);
  const auto removed = buffers_.extract(buffer);
  if (!removed) return;
  if (const auto& [size, place] = removed.mapped(); place) {
    size_classes_.at(std::bit_ceil(size)).erase(*place);
    ++version_;
  }
}

std::vector<VkDeviceAddressRangeKHR> AddressTable::Ranges() const {
  const MutexLock lock(mutex_);
  std::vector<VkDeviceAddressRangeKHR> ranges;
  for (const auto& [most_bytes, by_address] : size_classes_) {
    for (const auto& [address, buffer] : by_address) ranges.push_back({address, buffers_.at(buffer).size});
  }
  return ranges;
}

uint64_t AddressTable::version() const {
  const MutexLock lock(mutex_);
  return version_;
}

std::optional<VkDeviceAddressRangeKHR> AddressTable::RangeOf(VkBuffer buffer) const {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return std::nullopt;
  const auto& [size, place] = found->second;
  return {{place ? (*place)->first : 0, size}};
}

std::vector<VkDescriptorBufferInfo> AddressTable::PartsOf(const BufferRegion& region) const {
  if (const auto* part = std::get_if<VkDescriptorBufferInfo>(&region)) return {*part};
  const auto [begin, size] = std::get<VkDeviceAddressRangeKHR>(region);
  const VkDeviceAddress end = begin + std::min(size, ~begin);
  std::vector<VkDescriptorBufferInfo> parts;
  const MutexLock lock(mutex_);
  for (const auto& [most_bytes, by_address] : size_classes_) {
    auto next = by_address.lower_bound(begin - std::min(begin, most_bytes));
    for (; next != by_address.end() && next->first < end; ++next) {
      const auto [start, buffer] = *next;
      const VkDeviceAddress first = std::max(begin, start);
      const VkDeviceAddress limit = std::min(end, start + buffers_.at(buffer).size);
      if (first < limit) parts.push_back({buffer, first - start, limit - first});
    }
  }
  return parts;
}

std::optional<VkDescriptorBufferInfo> AddressTable::Resolve(const BufferRegion& region) const {
  if (const auto* part = std::get_if<VkDescriptorBufferInfo>(&region)) return *part;
  for (const VkDescriptorBufferInfo& part : PartsOf(region)) {
    if (part.range == std::get<VkDeviceAddressRangeKHR>(region).size) return part;
  }
  return std::nullopt;
}

}  // namespace shaderlog::agent
