// The life of the program's buffers. With a Watcher, any that a shader can write may yet be watched, and must
// allow copies.
#include <algorithm>

#include "agent/layer/chain.h"
#include "agent/layer/device.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/hook.h"
#include "agent/layer/watch/inline_snapshots.h"
#include "agent/layer/watch/watcher.h"

namespace shaderlog::agent {
namespace {

// The program's create info, with transfer usage added if shaders can write the buffer.
class CopyableInfo {
 public:
  CopyableInfo(const Device& device, const VkBufferCreateInfo& original) : info_(original) {
    if (!device.watcher) return;
#ifdef VK_KHR_maintenance5
    constexpr VkStructureType kWiderType = VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR;
    try {
      if (auto* wider = chain_.Edit<VkBufferUsageFlags2CreateInfoKHR>(kWiderType)) {
        Extend(wider->usage);
        return;
      }
    } catch (const Error&) {
      return;  // The chain can't be copied, so this buffer can't be watched.
    }
#endif
    Extend(info_.usage);
  }

  const VkBufferCreateInfo* get() const { return &info_; }
  bool is_writable() const { return is_writable_; }

 private:
  template <typename Usage>
  void Extend(Usage& usage) {
    is_writable_ = (usage & (VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                             VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT)) != 0;
    if (is_writable_) usage |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
  }

  VkBufferCreateInfo info_;
  ChainEditor chain_{info_.pNext};
  bool is_writable_ = false;
};

VkResult CreateBuffer(VkDevice handle, const VkBufferCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkBuffer* buffer) {
  Device& device = Device::Of(handle);
  const CopyableInfo copyable(device, *info);
  const VkResult result = device.next.CreateBuffer(handle, copyable.get(), allocator, buffer);
  if (result == VK_SUCCESS && device.hazards) device.hazards->buffers.Add(*buffer, info->size);
  if (result == VK_SUCCESS && copyable.is_writable()) {
    const bool is_sparse = (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0;
    device.watcher->buffers.Insert(*buffer, std::make_shared<Buffer>(*buffer, info->size, is_sparse));
  }
  return result;
}

void GetDeviceBufferMemoryRequirements(VkDevice handle, const VkDeviceBufferMemoryRequirements* query,
                                       VkMemoryRequirements2* needs) {
  const Device& device = Device::Of(handle);
  const CopyableInfo copyable(device, *query->pCreateInfo);
  const VkDeviceBufferMemoryRequirements changed{query->sType, query->pNext, copyable.get()};
  device.next.GetDeviceBufferMemoryRequirements(handle, &changed, needs);
}

// A batch that could have written a buffer, but didn't, leaves the program free to destroy it while the
// layer's copy is pending, or recorded in a command buffer that will run again. So `destroy` waits for the
// copies from buffers that pass the test, if there are any.
template <typename Destroy>
void DestroyAfterCopies(Watcher& watcher, const VkAllocationCallbacks* allocator,
                        const std::function<bool(const Buffer&)>& test, Destroy destroy) {
  if (!watcher.rules.any()) return destroy(allocator);
  const auto callbacks = allocator != nullptr ? std::optional(*allocator) : std::nullopt;
  const std::shared_ptr<void> hold(nullptr, [=](void*) { destroy(callbacks ? &*callbacks : nullptr); });
  const std::lock_guard lock(watcher.planning_mutex);
  watcher.reader.Hold(hold, test);
  const auto passes = [&](const std::shared_ptr<Buffer>& source) { return test(*source); };
  for (const auto& recorded : watcher.recorded) {
    const std::shared_ptr<InlineSnapshots> snapshots = recorded.lock();
    if (snapshots && std::ranges::any_of(snapshots->sources, passes)) snapshots->holds.push_back(hold);
  }
}

void DestroyBuffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  if (device.hazards) device.hazards->Forget(buffer);
  if (!device.watcher) return device.next.DestroyBuffer(handle, buffer, allocator);
  Watcher& watcher = *device.watcher;
  const std::shared_ptr<Buffer> state = watcher.buffers.Erase(buffer);
  if (state) watcher.rules.Forget(state);
  DestroyAfterCopies(
      watcher, allocator, [&](const Buffer& copied) { return &copied == state.get(); },
      [=, destroy = device.next.DestroyBuffer](const auto* callbacks) {
        destroy(handle, buffer, callbacks);
      });
}

void FreeMemory(VkDevice handle, VkDeviceMemory memory, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  if (!device.watcher) return device.next.FreeMemory(handle, memory, allocator);
  device.watcher->rules.ForgetMemory(memory);
  DestroyAfterCopies(
      *device.watcher, allocator, [&](const Buffer& copied) { return copied.memory == memory; },
      [=, free = device.next.FreeMemory](const auto* callbacks) { free(handle, memory, callbacks); });
}

std::shared_ptr<Buffer> Watchable(const Device& device, VkBuffer buffer) {
  return device.watcher ? device.watcher->buffers.Find(buffer) : nullptr;
}

void NoteMemory(const Device& device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  if (device.hazards) device.hazards->buffers.Bind(buffer, memory, offset);
  if (const auto state = Watchable(device, buffer)) state->memory = memory;
}

VkResult BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  const Device& device = Device::Of(handle);
  const VkResult result = device.next.BindBufferMemory(handle, buffer, memory, offset);
  if (result == VK_SUCCESS) NoteMemory(device, buffer, memory, offset);
  return result;
}

VkResult BindBufferMemory2(VkDevice handle, uint32_t count, const VkBindBufferMemoryInfo* infos) {
  const Device& device = Device::Of(handle);
  const VkResult result = device.next.BindBufferMemory2(handle, count, infos);
  for (const auto& info : std::span(infos, result == VK_SUCCESS ? count : 0))
    NoteMemory(device, info.buffer, info.memory, info.memoryOffset);
  return result;
}

void Expose(const Device& device, VkBuffer buffer) {
  if (const auto state = Watchable(device, buffer)) state->is_exposed = true;
}

VkDeviceAddress GetBufferDeviceAddress(VkDevice handle, const VkBufferDeviceAddressInfo* info) {
  const Device& device = Device::Of(handle);
  Expose(device, info->buffer);
  return device.next.GetBufferDeviceAddress(handle, info);
}

VkResult CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkBufferView* view) {
  const Device& device = Device::Of(handle);
  Expose(device, info->buffer);
  return device.next.CreateBufferView(handle, info, allocator, view);
}

}  // namespace

Hooks BufferHooks() {
  return {SHADERLOG_HOOK(CreateBuffer),           SHADERLOG_HOOK(GetDeviceBufferMemoryRequirements),
          SHADERLOG_HOOK(DestroyBuffer),          SHADERLOG_HOOK(FreeMemory),
          SHADERLOG_HOOK(BindBufferMemory),       SHADERLOG_HOOK(BindBufferMemory2),
          SHADERLOG_HOOK(GetBufferDeviceAddress), SHADERLOG_HOOK(CreateBufferView)};
}

}  // namespace shaderlog::agent
