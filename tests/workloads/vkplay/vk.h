// The little that vkplay puts on top of Vulkan's C API: ways to stop, and handles that destroy themselves.
#pragma once

#include <vulkan/vulkan.h>

#include <cstdint>
#include <functional>
#include <iterator>
#include <string>
#include <type_traits>
#include <utility>

namespace vkplay {

// Each prints `why` and ends the program with its own status.
[[noreturn]] void Reject(const std::string& why);  // 2: the command line is wrong.
[[noreturn]] void Fail(const std::string& why);    // 3: a call failed.
[[noreturn]] void Skip(const std::string& why);    // 77: the driver lacks something.

// Fails unless `result` is VK_SUCCESS.
void Check(VkResult result, const char* call);
#define VK_CHECK(...) ::vkplay::Check((__VA_ARGS__), #__VA_ARGS__)

// Finds a command that the loader doesn't export, or fails. `parent` is an instance or a device.
PFN_vkVoidFunction FindCommand(VkInstance parent, const char* name);
PFN_vkVoidFunction FindCommand(VkDevice parent, const char* name);
#define VK_FN(parent, name) reinterpret_cast<PFN_##name>(::vkplay::FindCommand(parent, #name))

// Owns one handle, or none. Converts to the bare handle.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Handle handle, std::function<void(Handle)> destroy) : handle_(handle), destroy_(std::move(destroy)) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_) destroy_(handle_);
  }

  operator Handle() const { return handle_; }
  const Handle* address() const { return &handle_; }

 private:
  Handle handle_{};
  std::function<void(Handle)> destroy_;
};

template <class Parent, class Handle>
using Destroy = void (*)(Parent, Handle, const VkAllocationCallbacks*);

// Takes over a handle that exists already. `parent` must outlive the result.
template <class Parent, class Handle>
Owned<Handle> Own(std::type_identity_t<Parent> parent, Handle handle, Destroy<Parent, Handle> destroy) {
  return {handle, [=](Handle owned) { destroy(parent, owned, nullptr); }};
}

template <class Parent, class Info, class Handle>
Owned<Handle> Create(std::type_identity_t<Parent> parent, const char* name,
                     VkResult (*create)(Parent, const Info*, const VkAllocationCallbacks*, Handle*),
                     Destroy<Parent, Handle> destroy, const std::type_identity_t<Info>& info) {
  Handle handle{};
  Check(create(parent, &info, nullptr, &handle), name);
  return Own(parent, handle, destroy);
}

// VK_CREATE(device, Fence, info) calls vkCreateFence, and gives an Owned<VkFence> that calls vkDestroyFence.
#define VK_CREATE(parent, Type, ...)                                                                        \
  ::vkplay::Create(parent, "vkCreate" #Type, VK_FN(parent, vkCreate##Type), VK_FN(parent, vkDestroy##Type), \
                   __VA_ARGS__)

// Puts `link` at the front of `head`'s pNext chain. `link` must outlive the call that reads `head`.
template <class Head, class Link>
void Chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(head.pNext);
  head.pNext = &link;
}

template <class Range>
uint32_t Count(const Range& range) {
  return static_cast<uint32_t>(std::size(range));
}

constexpr uint64_t AlignUp(uint64_t size, uint64_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

// The pool is of queue family 0, and owns the buffers allocated from it.
Owned<VkCommandPool> MakeCommandPool(VkDevice device);
VkCommandBuffer AllocateCommands(VkDevice device, VkCommandPool pool,
                                 VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
void BeginCommands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage = 0,
                   const VkCommandBufferInheritanceInfo* inherited = nullptr);

struct Access {
  VkPipelineStageFlags stages;
  VkAccessFlags kinds;
};
// Records a global memory barrier.
void Barrier(VkCommandBuffer commands, Access before, Access after);

}  // namespace vkplay
