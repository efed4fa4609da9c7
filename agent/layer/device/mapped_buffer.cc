#include "agent/layer/device/mapped_buffer.h"

#include "lib/base/error.h"
#include "lib/base/units.h"

namespace shaderlog::agent {
namespace {

// The others need a feature, and tile memory doesn't keep its contents.
bool IsOrdinary(const VkPhysicalDeviceMemoryProperties& memory, uint32_t type) {
  const auto [properties, heap] = memory.memoryTypes[type];
  return (properties & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD) == 0 &&
         (memory.memoryHeaps[heap].flags & VK_MEMORY_HEAP_TILE_MEMORY_BIT_QCOM) == 0;
}

}  // namespace

MappedBuffer::MappedBuffer(const Driver& driver, size_t bytes, const void* create_chain) : driver_(driver) {
  // Sharing is exclusive, though any queue family may use it: ownership matters only to contents that pass
  // from one family to another, and these pass to or from the host.
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .pNext = create_chain,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  Check(driver.next.CreateBuffer(driver.device, &info, nullptr, &buffer_), "create a buffer");
  driver.next.GetBufferMemoryRequirements(driver.device, buffer_, &needs_);
}

MappedBuffer::~MappedBuffer() {
  driver_.next.DestroyBuffer(driver_.device, buffer_, nullptr);
  driver_.next.FreeMemory(driver_.device, memory_, nullptr);
}

std::unique_ptr<MappedBuffer> MappedBuffer::ForReadback(const Driver& driver, size_t bytes) {
  return Allocate(driver, bytes, VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
}

std::unique_ptr<MappedBuffer> MappedBuffer::ForUpload(const Driver& driver, size_t bytes) {
  return Allocate(driver, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

std::unique_ptr<MappedBuffer> MappedBuffer::Allocate(const Driver& driver, size_t bytes,
                                                     VkMemoryPropertyFlags preferred) {
  std::unique_ptr<MappedBuffer> buffer(new MappedBuffer(driver, bytes, nullptr));
  buffer->Back(~0U, preferred, nullptr);
  Check(driver.next.MapMemory(driver.device, buffer->memory_, 0, VK_WHOLE_SIZE, 0, &buffer->data_),
        "map memory");
  return buffer;
}

std::unique_ptr<MappedBuffer> MappedBuffer::Import(const Driver& driver, std::span<char> memory) {
  constexpr auto kHandleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  if (!driver.traits.imports_host_memory) Fail("the driver lacks VK_EXT_external_memory_host");
  VkMemoryHostPointerPropertiesEXT pointer{VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
  Check(driver.next.GetMemoryHostPointerPropertiesEXT(driver.device, kHandleType, memory.data(), &pointer),
        "accept shared memory");

  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  nullptr, kHandleType};
  std::unique_ptr<MappedBuffer> buffer(new MappedBuffer(driver, memory.size(), &external));
  if (buffer->needs_.size != memory.size()) Fail("the driver pads imported buffers");
  const VkImportMemoryHostPointerInfoEXT import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                                nullptr, kHandleType, memory.data()};
  buffer->Back(pointer.memoryTypeBits, VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &import);
  buffer->data_ = memory.data();
  return buffer;
}

void MappedBuffer::Back(uint32_t allowed_types, VkMemoryPropertyFlags preferred, const void* allocate_chain) {
  constexpr VkMemoryPropertyFlags kCoherent =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, allocate_chain,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkPhysicalDeviceMemoryProperties& memory = driver_.traits.memory;
  for (const VkMemoryPropertyFlags wanted : {kCoherent | preferred, kCoherent}) {
    for (uint32_t type = 0; type < memory.memoryTypeCount && memory_ == VK_NULL_HANDLE; ++type) {
      const bool is_allowed = ((allowed_types & needs_.memoryTypeBits) >> type & 1) != 0;
      if (!is_allowed || !IsOrdinary(memory, type) ||
          (memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        continue;
      const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs_.size, type};
      if (driver_.next.AllocateMemory(driver_.device, &info, nullptr, &memory_) != VK_SUCCESS)
        memory_ = VK_NULL_HANDLE;
    }
  }
  if (memory_ == VK_NULL_HANDLE)
    Fail("the driver can't provide {} of coherent memory", FormatSize(needs_.size));
  Check(driver_.next.BindBufferMemory(driver_.device, buffer_, memory_, 0), "bind memory");
  const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer_};
  address_ = driver_.next.GetBufferDeviceAddress(driver_.device, &address);
}

}  // namespace shaderlog::agent
