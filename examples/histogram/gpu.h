#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// The least Vulkan that runs a compute shader: the first device, and one buffer that the host can see too.
// Failures throw.
class Gpu {
 public:
  explicit Gpu(size_t buffer_bytes);

  void* memory() const { return memory_; }
  // Runs SPIR-V that has the buffer at binding 0, and waits for it.
  void Dispatch(std::span<const uint32_t> shader, uint32_t groups_x, uint32_t groups_y);

 private:
  // Runs its functions, last first, when it goes.
  struct Cleanups : std::vector<std::function<void()>> {
    Cleanups() = default;
    Cleanups(const Cleanups&) = delete;
    ~Cleanups() {
      for (; !empty(); pop_back()) back()();
    }
  };

  // Calls a vkCreate function, and arranges for the vkDestroy one.
  template <typename Info, typename Handle>
  Handle Make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info);

  void ChooseDevice();
  void OpenDevice();
  void MakeBuffer(size_t bytes);
  void MakeDescriptors();
  VkPipeline MakePipeline(std::span<const uint32_t> shader);

  Cleanups cleanups_;
  VkPhysicalDevice physical_device_ = VK_NULL_HANDLE;
  uint32_t queue_family_ = 0;
  VkDevice device_ = VK_NULL_HANDLE;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  void* memory_ = nullptr;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet descriptors_ = VK_NULL_HANDLE;
};
