#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vksteps/words.h"

namespace vkplay {

constexpr VkDeviceSize kBufferBytes = 512;

// The objects that the steps use, which it destroys last first.
class Props {
 public:
  explicit Props(const Device& device);
  Props(const Props&) = delete;
  ~Props();

  template <typename Handle>
  Handle Keep(Owned<Handle> owned) {
    const Handle handle = owned;
    kept_.push_back(std::make_shared<Owned<Handle>>(std::move(owned)));
    return handle;
  }

  VkDescriptorBufferInfo Range(const std::string& name) const;

  // Makes later pushes and dispatches use a layout with this one range.
  void UseLayout(const VkPushConstantRange& range);
  // Pushes the word all through that range.
  void Push(VkCommandBuffer commands, uint32_t word) const;
  uint32_t FirstWord(const std::string& buffer) const { return *first_words_.at(buffer); }

  // Halves are bound by dynamic offsets.
  void Bind(VkCommandBuffer commands, const std::string& shader, const Words& buffers);

  // One texel, in the general layout.
  VkImage MakeImage(VkCommandBuffer commands);

 private:
  VkDeviceMemory Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted);

  // With no memory given, it gets its own, of zeros.
  VkDeviceMemory AddBuffer(const std::string& name, VkDeviceMemory memory);

  VkPipeline MakePipeline(const std::string& shader);

  const Device& device_;
  std::vector<std::shared_ptr<void>> kept_;
  std::map<std::string, VkBuffer> buffers_;
  std::map<std::string, const uint32_t*> first_words_;
  VkDescriptorSetLayout set_layout_{};
  VkPipelineLayout layout_{};
  VkPushConstantRange push_range_{};
};

}  // namespace vkplay
