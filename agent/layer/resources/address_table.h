#pragma once

#include <vulkan/vulkan_core.h>

#include <map>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Bytes of a buffer, in either of the ways in which commands name them.
using BufferRegion = std::variant<VkDescriptorBufferInfo, VkDeviceAddressRangeKHR>;

// Finds the program's buffers by device address. It knows the addresses that the program has asked for.
// Thread-safe.
class AddressTable {
 public:
  void Add(VkBuffer buffer, VkDeviceSize size);
  // Returns the buffer's range, if it had none before.
  std::optional<VkDeviceAddressRangeKHR> SetAddress(VkBuffer buffer, VkDeviceAddress address);
  void Remove(VkBuffer buffer);

  // Nothing for a buffer that is gone. The address is 0 unless the program has asked for it.
  std::optional<VkDeviceAddressRangeKHR> RangeOf(VkBuffer buffer) const;
  // Those of all the buffers that have an address. The version changes whenever they do.
  std::vector<VkDeviceAddressRangeKHR> Ranges() const;
  uint64_t version() const;
  // The part of each buffer that lies in the region. Buffers that alias each other may share addresses.
  std::vector<VkDescriptorBufferInfo> PartsOf(const BufferRegion& region) const;
  // The region as part of one buffer, or nothing if no buffer holds all of it. It prefers small buffers,
  // whose names say more.
  std::optional<VkDescriptorBufferInfo> Resolve(const BufferRegion& region) const;

 private:
  using ByAddress = std::multimap<VkDeviceAddress, VkBuffer>;
  struct Entry {
    VkDeviceSize size = 0;
    std::optional<ByAddress::iterator> place;
  };

  mutable Mutex mutex_;
  std::unordered_map<VkBuffer, Entry> buffers_ GUARDED_BY(mutex_);
  // By size, rounded up to a power of two. That bounds how far below an address a search must start.
  std::map<VkDeviceSize, ByAddress> size_classes_ GUARDED_BY(mutex_);
  uint64_t version_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
