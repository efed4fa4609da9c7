#include "agent/layer/outputs/addressed_buffers.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "lib/record/limits.h"

namespace shaderlog::agent {
namespace {

VkResult AllocateAddressedMemory(VkDevice handle, const VkMemoryAllocateInfo* original,
                                 const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  Device& device = Device::Of(handle);
  VkMemoryAllocateInfo info = *original;
  ChainEditor chain(info.pNext);
  const bool has_flag = device.Guard([&] {
    chain.EditOrAdd<VkMemoryAllocateFlagsInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO).flags |=
        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
  });
  const VkResult result =
      device.next().AllocateMemory(handle, has_flag ? &info : original, allocator, memory);
  if (result == VK_SUCCESS && has_flag)
    device.Guard([&] { device.part<AddressedBuffers>().AddMemory(*memory); });
  return result;
}

}  // namespace

Hooks AddressedBuffers::AllocationHooks() {
  return {SHADERLOG_HOOK_AS(AllocateMemory, AllocateAddressedMemory)};
}

void AddressedBuffers::AddMemory(VkDeviceMemory memory) {
  const MutexLock lock(mutex_);
  allocations_[memory] = ++last_allocation_;
}

void AddressedBuffers::RemoveMemory(VkDeviceMemory memory) {
  const MutexLock lock(mutex_);
  allocations_.erase(memory);
}

void AddressedBuffers::Add(VkBuffer buffer, VkDeviceSize size, bool has_address_usage) {
  const MutexLock lock(mutex_);
  buffers_[buffer] = {{{.number = ++last_buffer_, .size = size}}, has_address_usage};
}

void AddressedBuffers::Bind(VkBuffer buffer, VkDeviceMemory memory) {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(buffer);
  const auto allocation = allocations_.find(memory);
  if (found == buffers_.end() || !found->second.has_address_usage || allocation == allocations_.end()) return;
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  found->second.whole.memory = memory;
  found->second.whole.address = driver_.next.GetBufferDeviceAddress(driver_.device, &info);
  found->second.allocation = allocation->second;
}

void AddressedBuffers::Name(VkBuffer buffer, std::string_view name) {
  const MutexLock lock(mutex_);
  if (const auto found = buffers_.find(buffer); found != buffers_.end())
    found->second.whole.part.name = name.substr(0, kMaxLabelBytes);
}

void AddressedBuffers::Remove(VkBuffer buffer) {
  const MutexLock lock(mutex_);
  buffers_.erase(buffer);
}

std::optional<AddressedBuffers::Range> AddressedBuffers::Find(const VkDescriptorBufferInfo& info) const {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(info.buffer);
  if (found == buffers_.end() || info.offset >= found->second.whole.part.size || info.range == 0)
    return std::nullopt;
  Range range = found->second.whole;
  range.part.offset = info.offset;
  range.part.size = std::min(info.range, range.part.size - info.offset);
  if (range.address == 0) return range;
  const auto allocation = allocations_.find(range.memory);
  if (allocation == allocations_.end() || allocation->second != found->second.allocation) return std::nullopt;
  range.address += info.offset;
  return range;
}

}  // namespace shaderlog::agent
