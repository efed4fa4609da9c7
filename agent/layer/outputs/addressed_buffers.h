#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "agent/layer/device/device.h"
#include "lib/base/mutex.h"
#include "lib/record/footprint.h"

namespace shaderlog::agent {

// The device's part that gives an address to every buffer that shaders can write, so that the layer's own
// shader can read any of them without a descriptor. Thread-safe.
class AddressedBuffers {
 public:
  struct Range {
    BufferPart part;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    uint64_t address = 0;  // 0 if it has none, as for a sparse buffer.
  };

  // The hook that lets memory have addresses.
  static Hooks AllocationHooks();

  explicit AddressedBuffers(const Driver& driver) : driver_(driver) {}

  void AddMemory(VkDeviceMemory memory);
  void RemoveMemory(VkDeviceMemory memory);
  void Add(VkBuffer buffer, VkDeviceSize size, bool has_address_usage);
  void Bind(VkBuffer buffer, VkDeviceMemory memory);
  void Name(VkBuffer buffer, std::string_view name);
  void Remove(VkBuffer buffer);

  // Nothing for an empty range, a null descriptor, or a buffer that is gone or whose memory is.
  std::optional<Range> Find(const VkDescriptorBufferInfo& info) const;

 private:
  struct Entry {
    Range whole;
    bool has_address_usage = false;
    uint64_t allocation = 0;  // The number of its memory, whose handle may be reused. 0 without an address.
  };

  const Driver& driver_;
  mutable Mutex mutex_;
  std::unordered_map<VkBuffer, Entry> buffers_ GUARDED_BY(mutex_);
  std::unordered_map<VkDeviceMemory, uint64_t> allocations_ GUARDED_BY(mutex_);  // Those with addresses.
  uint64_t last_buffer_ GUARDED_BY(mutex_) = 0;
  uint64_t last_allocation_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
