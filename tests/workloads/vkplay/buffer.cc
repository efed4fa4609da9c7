#include "tests/workloads/vkplay/buffer.h"

#include <bit>
#include <cstring>

namespace vkplay {
namespace {

Owned<VkBuffer> MakeBuffer(VkDevice device, VkDeviceSize bytes, uint64_t usage) {
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes};
  if (usage > VK_BUFFER_USAGE_FLAG_BITS_MAX_ENUM) {
    VkBufferUsageFlags2CreateInfoKHR wide{VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR, nullptr,
                                          usage};
    Chain(info, wide);
    return VK_CREATE(device, Buffer, info);
  }
  info.usage = static_cast<VkBufferUsageFlags>(usage);
  return VK_CREATE(device, Buffer, info);
}

// A bit for each memory type that has these properties.
uint32_t TypesWith(VkPhysicalDevice gpu, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu, &memory);
  uint32_t types = 0;
  for (uint32_t i = 0; i < memory.memoryTypeCount; ++i) {
    if ((memory.memoryTypes[i].propertyFlags & wanted) == wanted) types |= 1U << i;
  }
  return types;
}

}  // namespace

Buffer::Buffer(const Device& device, const Spec& spec)
    : buffer_(MakeBuffer(device, spec.bytes + spec.alignment - 1, spec.usage)), bytes_(spec.bytes) {
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer_, &needs);
  constexpr VkMemoryPropertyFlags kHost =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t types = needs.memoryTypeBits & spec.memory_types;
  if (spec.device_local) types &= TypesWith(device.gpu(), VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const uint32_t host_types = spec.device_local ? 0 : types & TypesWith(device.gpu(), kHost);
  const bool addressed = (spec.usage & kAddressed) != 0;

  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo allocation{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, addressed ? &flags : nullptr, needs.size,
      static_cast<uint32_t>(std::countr_zero(host_types ? host_types : types))};
  memory_ = Create(device, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory, allocation);
  VK_CHECK(vkBindBufferMemory(device, buffer_, memory_, 0));

  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer_};
  const VkDeviceAddress start = addressed ? vkGetBufferDeviceAddress(device, &query) : 0;
  address_ = AlignUp(start, spec.alignment);
  if (host_types == 0) return;
  void* mapped = nullptr;
  VK_CHECK(vkMapMemory(device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
  data_ = static_cast<std::byte*>(mapped) + (address_ - start);
  std::memset(data_, 0, bytes_);
}

}  // namespace vkplay
