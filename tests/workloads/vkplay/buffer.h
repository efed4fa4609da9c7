#pragma once

#include <cstddef>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// A buffer with memory of its own. That is mapped, coherent and zeroed, if the buffer can live in such
// memory.
class Buffer {
 public:
  struct Spec {
    VkDeviceSize bytes;
    uint64_t usage;              // May have the bits that only VkBufferUsageFlags2 has.
    VkDeviceSize alignment = 1;  // Of address(). With more than 1, data() may lie past the handle's start.
    uint32_t memory_types = ~0U;
    bool device_local = false;  // Leaves it unmapped, and its contents undefined.
  };

  Buffer() = default;
  Buffer(const Device& device, const Spec& spec);

  operator VkBuffer() const { return buffer_; }
  VkDeviceSize bytes() const { return bytes_; }
  VkDeviceAddress address() const { return address_; }  // 0 unless the usage asks for one.

  template <class Element = std::byte>
  Element* data() const {
    return reinterpret_cast<Element*>(data_);
  }

 private:
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  VkDeviceSize bytes_ = 0;
  VkDeviceAddress address_ = 0;
  std::byte* data_ = nullptr;
};

constexpr VkBufferUsageFlags kAddressed = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

}  // namespace vkplay
