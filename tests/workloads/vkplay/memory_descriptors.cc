#include "tests/workloads/vkplay/descriptors.h"

namespace vkplay {
namespace {

// One buffer that holds the set twice, once for each order.
class DescriptorBuffer : public Descriptors {
 public:
  DescriptorBuffer(const Device& device, const Layout& layout, const BufferPair& buffers)
      : device_(device), layout_(layout) {
    const auto limits = device.Query<VkPhysicalDeviceDescriptorBufferPropertiesEXT>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT);
    VK_FN(device, vkGetDescriptorSetLayoutSizeEXT)(device, layout.buffer_set(), &set_bytes_);
    set_bytes_ = AlignUp(set_bytes_, limits.descriptorBufferOffsetAlignment);
    memory_ = Buffer(device, {2 * set_bytes_, kUsage, limits.descriptorBufferOffsetAlignment});
    for (const uint32_t binding : {0, 1}) {
      VkDeviceSize offset = 0;
      VK_FN(device, vkGetDescriptorSetLayoutBindingOffsetEXT)(device, layout.buffer_set(), binding, &offset);
      for (const uint32_t first : {0, 1}) {
        const Buffer& buffer = buffers[first ^ binding];
        const VkDescriptorAddressInfoEXT range{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr,
                                               buffer.address(), buffer.bytes()};
        const VkDescriptorGetInfoEXT info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT,
                                          .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                          .data = {.pStorageBuffer = &range}};
        std::byte* descriptor = memory_.data() + first * set_bytes_ + offset;
        VK_FN(device, vkGetDescriptorEXT)(device, &info, limits.storageBufferDescriptorSize, descriptor);
      }
    }
  }

  void Bind(VkCommandBuffer commands, uint32_t first) const override {
    const VkDescriptorBufferBindingInfoEXT binding{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT,
                                                   nullptr, memory_.address(), kUsage};
    VK_FN(device_, vkCmdBindDescriptorBuffersEXT)(commands, 1, &binding);
    const Plan& plan = device_.plan();
    const uint32_t set = layout_.buffer_set_index();
    const uint32_t buffer = 0;
    const VkDeviceSize offset = first * set_bytes_;
    if (plan.maintenance6) {
      const VkSetDescriptorBufferOffsetsInfoEXT info{VK_STRUCTURE_TYPE_SET_DESCRIPTOR_BUFFER_OFFSETS_INFO_EXT,
                                                     nullptr,
                                                     plan.stages,
                                                     layout_,
                                                     set,
                                                     1,
                                                     &buffer,
                                                     &offset};
      return VK_FN(device_, vkCmdSetDescriptorBufferOffsets2EXT)(commands, &info);
    }
    VK_FN(device_, vkCmdSetDescriptorBufferOffsetsEXT)
    (commands, plan.bind_point, layout_, set, 1, &buffer, &offset);
  }

 private:
  static constexpr VkBufferUsageFlags kUsage =
      VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | kAddressed;

  const Device& device_;
  const Layout& layout_;
  VkDeviceSize set_bytes_ = 0;
  Buffer memory_;
};

// A heap for each order: two descriptors, then the driver's reserved range.
class Heaps : public Descriptors {
 public:
  Heaps(const Device& device, const BufferPair& buffers) : device_(device) {
    const auto limits = device.Query<VkPhysicalDeviceDescriptorHeapPropertiesEXT>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT);
    for (const uint32_t first : {0, 1}) {
      heaps_[first] = Buffer(
          device, {kUsedBytes + limits.minResourceHeapReservedRange,
                   VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT | kAddressed, limits.resourceHeapAlignment});
      for (const uint32_t binding : {0, 1}) {
        const Buffer& buffer = buffers[first ^ binding];
        const VkDeviceAddressRangeEXT range{buffer.address(), buffer.bytes()};
        const VkResourceDescriptorInfoEXT info{.sType = VK_STRUCTURE_TYPE_RESOURCE_DESCRIPTOR_INFO_EXT,
                                               .type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                               .data = {.pAddressRange = &range}};
        const VkHostAddressRangeEXT descriptor{heaps_[first].data() + binding * kHeapStride, kHeapStride};
        VK_CHECK(VK_FN(device, vkWriteResourceDescriptorsEXT)(device, 1, &info, &descriptor));
      }
    }
  }

  void Bind(VkCommandBuffer commands, uint32_t first) const override {
    const Buffer& heap = heaps_[first];
    const VkBindHeapInfoEXT info{.sType = VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT,
                                 .heapRange = {heap.address(), heap.bytes()},
                                 .reservedRangeOffset = kUsedBytes,
                                 .reservedRangeSize = heap.bytes() - kUsedBytes};
    VK_FN(device_, vkCmdBindResourceHeapEXT)(commands, &info);
  }

 private:
  static constexpr VkDeviceSize kUsedBytes = 2 * kHeapStride;

  const Device& device_;
  std::array<Buffer, 2> heaps_;
};

}  // namespace

std::unique_ptr<Descriptors> MakeMemoryDescriptors(const Device& device, const Layout& layout,
                                                   const BufferPair& buffers) {
  if (device.plan().descriptors == DescriptorStyle::kHeap) return std::make_unique<Heaps>(device, buffers);
  return std::make_unique<DescriptorBuffer>(device, layout, buffers);
}

}  // namespace vkplay
