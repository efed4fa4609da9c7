#include "tests/workloads/vkplay/layout.h"

#include <cstring>

#include "tests/workloads/vkplay/more_bindings.h"

namespace vkplay {
namespace {

constexpr uint32_t kWordBytes = sizeof(uint32_t);
constexpr uint32_t kLastWord = 0xC0FFEE;
constexpr uint32_t kSplitOffset = 8;

}  // namespace

Layout::Layout(const Device& device) : device_(device), plan_(device.plan()) {
  VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
  if (plan_.descriptors == DescriptorStyle::kBuffer)
    info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  empty_set_ = VK_CREATE(device, DescriptorSetLayout, info);

  std::vector<VkDescriptorSetLayoutBinding> bindings{{0, plan_.descriptor_type(), 1, plan_.stages},
                                                     {1, plan_.descriptor_type(), 1, plan_.stages}};
  if (plan_.more) {
    for (const VkDescriptorSetLayoutBinding& binding : MoreBindings::kBindings)
      bindings.emplace_back(binding).stageFlags = plan_.stages;
  }
  if (plan_.pushes_descriptors()) info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
  const std::vector<VkDescriptorBindingFlags> flags(bindings.size(),
                                                    VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT);
  const VkDescriptorSetLayoutBindingFlagsCreateInfo late{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, Count(flags), flags.data()};
  if (plan_.update_after_bind) {
    info.pNext = &late;
    info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
  }
  info.bindingCount = Count(bindings);
  info.pBindings = bindings.data();
  buffer_set_ = VK_CREATE(device, DescriptorSetLayout, info);

  const VkPhysicalDeviceLimits& limits = device.properties().limits;
  const uint32_t set_count = plan_.sets == kAll ? limits.maxBoundDescriptorSets : plan_.sets;
  const uint32_t push_bytes = plan_.push == kAll ? limits.maxPushConstantsSize : plan_.push;
  if (set_count > limits.maxBoundDescriptorSets) Skip("the driver has too few descriptor sets");
  if (push_bytes > limits.maxPushConstantsSize) Skip("the driver has too few push constants");
  sets_.assign(set_count, empty_set_);
  sets_.back() = buffer_set_;
  if (plan_.split_push) {
    ranges_.push_back({plan_.stages & ~VK_SHADER_STAGE_FRAGMENT_BIT, 0, kSplitOffset});
    ranges_.push_back({VK_SHADER_STAGE_FRAGMENT_BIT, kSplitOffset, push_bytes - kSplitOffset});
  } else if (push_bytes > 0) {
    ranges_.push_back({plan_.stages, 0, push_bytes});
  }
  description_ = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                  nullptr,
                  0,
                  Count(sets_),
                  sets_.data(),
                  Count(ranges_),
                  ranges_.data()};
  layout_ = MakeTwin();
}

Owned<VkPipelineLayout> Layout::MakeTwin() const {
  if (plan_.descriptors == DescriptorStyle::kHeap) return {};
  return VK_CREATE(device_, PipelineLayout, description_);
}

void Layout::PushAll(VkCommandBuffer commands, uint32_t frame, VkDeviceAddress scene) const {
  if (ranges_.empty()) return;
  std::vector<uint32_t> words((ranges_.back().offset + ranges_.back().size) / kWordBytes);
  words[1] = frame;
  if (scene != 0) std::memcpy(&words[2], &scene, sizeof(scene));
  words.back() = kLastWord;
  for (const VkPushConstantRange& range : ranges_) Push(commands, range, &words[range.offset / kWordBytes]);
}

void Layout::PushCommand(VkCommandBuffer commands, uint32_t command) const {
  for (const VkPushConstantRange& range : ranges_) {
    Push(commands, {range.stageFlags, range.offset, kWordBytes}, &command);
  }
}

void Layout::Push(VkCommandBuffer commands, const VkPushConstantRange& range, const uint32_t* words) const {
  if (plan_.descriptors == DescriptorStyle::kHeap) {
    const VkPushDataInfoEXT info{
        VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, nullptr, range.offset, {words, range.size}};
    return VK_FN(device_, vkCmdPushDataEXT)(commands, &info);
  }
  if (plan_.maintenance6) {
    VkPushConstantsInfoKHR info{.sType = VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO_KHR,
                                .stageFlags = range.stageFlags,
                                .offset = range.offset,
                                .size = range.size,
                                .pValues = words};
    NameIn(info, info.layout);
    return VK_FN(device_, vkCmdPushConstants2KHR)(commands, &info);
  }
  vkCmdPushConstants(commands, layout_, range.stageFlags, range.offset, range.size, words);
}

}  // namespace vkplay
