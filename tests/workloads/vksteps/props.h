#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vksteps/words.h"

namespace vkplay {

constexpr VkDeviceSize kBufferBytes = 512;
// What address commands must be told of these buffers.
constexpr VkAddressCommandFlagsKHR kAddressFlags =
    VK_ADDRESS_COMMAND_FULLY_BOUND_BIT_KHR | VK_ADDRESS_COMMAND_STORAGE_BUFFER_USAGE_BIT_KHR;

// The objects that the steps use, which it destroys last first.
class Props {
 public:
  Props(const Device& device, bool has_addresses);
  Props(const Props&) = delete;
  ~Props();

  template <typename Handle>
  Handle Keep(Owned<Handle> owned) {
    const Handle handle = owned;
    kept_.push_back(std::make_shared<Owned<Handle>>(std::move(owned)));
    return handle;
  }

  const Device& device() const { return device_; }
  VkDescriptorBufferInfo Range(const std::string& name) const;
  VkDeviceAddressRangeKHR Addresses(const std::string& name) const;

  // Makes later dispatches take their buffers from a descriptor buffer.
  void UseDescriptorBuffers();

  // Makes later pushes and dispatches use a layout with this one range.
  void UseLayout(const VkPushConstantRange& range);
  // Pushes the word all through that range.
  void Push(VkCommandBuffer commands, uint32_t word) const;
  uint32_t FirstWord(const std::string& buffer) const {
    return *static_cast<uint32_t*>(contents_.at(buffer));
  }

  // Halves are bound by dynamic offsets.
  void Bind(VkCommandBuffer commands, const std::string& shader, const Words& buffers);

  VkPipeline MakePipeline(const std::string& shader, VkPipelineLayout layout);

  // Makes an image, with memory.
  VkImage AddImage(const VkImageCreateInfo& info);
  // One texel, in the general layout.
  VkImage MakeImage(VkCommandBuffer commands);
  // A pool of one timestamp, which has been written.
  VkQueryPool MakeTimestamp(VkCommandBuffer commands);

 private:
  VkDeviceMemory Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted);

  // With no memory given, it gets its own, of zeros.
  VkDeviceMemory AddBuffer(const std::string& name, VkDeviceMemory memory, VkBufferUsageFlags usage);

  void BindSet(VkCommandBuffer commands, const Words& buffers);
  void BindDescriptorBuffer(VkCommandBuffer commands, const Words& buffers);

  const Device& device_;
  const bool has_addresses_;
  bool uses_descriptor_buffers_ = false;
  std::vector<std::shared_ptr<void>> kept_;
  std::map<std::string, VkBuffer> buffers_;
  std::map<std::string, void*> contents_;
  VkDescriptorSetLayout set_layout_{};
  VkPipelineLayout layout_{};
  VkPushConstantRange push_range_{};
};

}  // namespace vkplay
