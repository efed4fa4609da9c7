#pragma once

#include <span>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// The pipeline layout: empty sets, then one with two storage buffers; and the push constant ranges.
class Layout {
 public:
  explicit Layout(const Device& device);

  // Null with descriptor heaps, which do without.
  operator VkPipelineLayout() const { return layout_; }
  // Another handle, defined identically.
  Owned<VkPipelineLayout> MakeTwin() const;

  // Makes `info` refer to this layout: through `handle`, which is its member, or by --inline-layout.
  template <class Info>
  void NameIn(Info& info, VkPipelineLayout& handle) const {
    if (plan_.inline_layout) {
      info.pNext = &description_;
    } else {
      handle = layout_;
    }
  }

  VkDescriptorSetLayout buffer_set() const { return buffer_set_; }
  uint32_t buffer_set_index() const { return Count(sets_) - 1; }
  std::span<const VkDescriptorSetLayout> sets() const { return sets_; }
  std::span<const VkPushConstantRange> ranges() const { return ranges_; }

  // Pushes every word: {0, frame, the scene's address if there is one, 0..., 0xC0FFEE}.
  void PushAll(VkCommandBuffer commands, uint32_t frame, VkDeviceAddress scene) const;
  // Pushes the first word of each range.
  void PushCommand(VkCommandBuffer commands, uint32_t command) const;

 private:
  void Push(VkCommandBuffer commands, const VkPushConstantRange& range, const uint32_t* words) const;

  const Device& device_;
  const Plan& plan_;
  Owned<VkDescriptorSetLayout> empty_set_;
  Owned<VkDescriptorSetLayout> buffer_set_;
  std::vector<VkDescriptorSetLayout> sets_;
  std::vector<VkPushConstantRange> ranges_;
  VkPipelineLayoutCreateInfo description_{};
  Owned<VkPipelineLayout> layout_;
};

}  // namespace vkplay
