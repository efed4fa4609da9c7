// The life of the program's buffers, for BufferObservers.
#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/resources/resources.h"

namespace shaderlog::agent {
namespace {

// The program's create info, with usage added if shaders can write the buffer. A buffer for tile
// memory is left alone: not every device allows it that usage, and its contents may end with the batch.
class CopyableInfo {
 public:
  CopyableInfo(const Device& device, const VkBufferCreateInfo& original)
      : added_(device.part<Resources>().added_usage()), info_(original) {
    if (added_ == 0) return;
    constexpr VkStructureType kWiderType = VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR;
    try {
      if (auto* wider = chain_.Edit<VkBufferUsageFlags2CreateInfoKHR>(kWiderType)) {
        Extend(wider->usage);
        return;
      }
    } catch (const std::exception&) {
      return;  // The chain can't be copied, so the buffer stays as it is.
    }
    Extend(info_.usage);
  }

  const VkBufferCreateInfo* get() const { return &info_; }
  bool is_copyable() const { return is_copyable_; }

 private:
  template <typename Usage>
  void Extend(Usage& usage) {
    is_copyable_ = (usage & (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)) != 0 &&
                   (usage & VK_BUFFER_USAGE_TILE_MEMORY_BIT_QCOM) == 0;
    if (is_copyable_) usage |= added_;
  }

  VkBufferUsageFlags added_;
  VkBufferCreateInfo info_;
  ChainEditor chain_{info_.pNext};
  bool is_copyable_ = false;
};

VkResult CreateBuffer(VkDevice handle, const VkBufferCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkBuffer* buffer) {
  Device& device = Device::Of(handle);
  const CopyableInfo copyable(device, *info);
  const VkResult result = device.next().CreateBuffer(handle, copyable.get(), allocator, buffer);
  if (result != VK_SUCCESS) return result;
  device.Guard([&] { device.part<Resources>().addresses().Add(*buffer, info->size); });
  device.Notify(&BufferObserver::OnBufferCreated, *buffer, *info, copyable.is_copyable());
  return result;
}

void GetDeviceBufferMemoryRequirements(VkDevice handle, const VkDeviceBufferMemoryRequirements* query,
                                       VkMemoryRequirements2* needs) {
  Device& device = Device::Of(handle);
  const CopyableInfo copyable(device, *query->pCreateInfo);
  const VkDeviceBufferMemoryRequirements changed{query->sType, query->pNext, copyable.get()};
  device.next().GetDeviceBufferMemoryRequirements(handle, &changed, needs);
}

// Returns a Hold that calls `destroy` when its last copy goes.
template <typename Handle, typename Destroy>
BufferObserver::Hold DestroyOnRelease(Destroy destroy, VkDevice device, Handle object,
                                      const VkAllocationCallbacks* allocator) {
  const auto callbacks = allocator != nullptr ? std::optional(*allocator) : std::nullopt;
  return {nullptr, [=](void*) { destroy(device, object, callbacks ? &*callbacks : nullptr); }};
}

void DestroyBuffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Resources>().addresses().Remove(buffer);
  const BufferObserver::Hold hold = DestroyOnRelease(device.next().DestroyBuffer, handle, buffer, allocator);
  device.Notify(&BufferObserver::OnBufferDestroying, buffer, hold);
}

void FreeMemory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  const BufferObserver::Hold hold = DestroyOnRelease(device.next().FreeMemory, handle, memory, allocator);
  device.Notify(&BufferObserver::OnMemoryFreeing, memory, hold);
}

VkResult BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().BindBufferMemory(handle, buffer, memory, offset);
  if (result == VK_SUCCESS) device.Notify(&BufferObserver::OnBufferBound, buffer, memory, offset);
  return result;
}

VkResult BindBufferMemory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().BindBufferMemory2(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    device.Notify(&BufferObserver::OnBufferBound, info.buffer, info.memory, info.memoryOffset);
  return result;
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  Device& device = Device::Of(handle);
  device.Notify(&BufferObserver::OnBufferExposed, info->buffer);
  const VkDeviceAddress address = device.next().GetBufferDeviceAddress(handle, info);
  device.Guard([&] {
    if (const auto range = device.part<Resources>().addresses().SetAddress(info->buffer, address))
      device.Notify(&BufferObserver::OnBufferAddressed, *range);
  });
  return address;
}

VkResult CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkBufferView* view) {
  Device& device = Device::Of(handle);
  device.Notify(&BufferObserver::OnBufferExposed, info->buffer);
  return device.next().CreateBufferView(handle, info, allocator, view);
}

}  // namespace

Hooks BufferHooks() {
  return {SHADERLOG_HOOK(CreateBuffer),           SHADERLOG_HOOK(GetDeviceBufferMemoryRequirements),
          SHADERLOG_HOOK(DestroyBuffer),          SHADERLOG_HOOK(FreeMemory),
          SHADERLOG_HOOK(BindBufferMemory),       SHADERLOG_HOOK(BindBufferMemory2),
          SHADERLOG_HOOK(GetBufferDeviceAddress), SHADERLOG_HOOK(CreateBufferView)};
}

}  // namespace shaderlog::agent
