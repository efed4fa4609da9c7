#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "agent/layer/resources/descriptor_set.h"
#include "agent/layer/resources/usage_log.h"
#include "lib/debug_buffer/watch_options.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

VkPipelineBindPoint BindPointOf(CommandType type);

// The buffers and images that are bound at some point of a recording.
class Bindings {
 public:
  struct Set {
    uint32_t number;
    const SetLayout* layout;
    const DescriptorSet* allocated;  // Null if it was pushed.
  };

  // Ignores the events that bind nothing.
  void Apply(const ResourceUsageLog::Event& event, const ResourceUsageLog& usage,
             const Descriptors& descriptors);

  // Both give nothing if no set is bound there, as with a descriptor buffer.
  std::optional<std::vector<VkDescriptorBufferInfo>> At(VkPipelineBindPoint point,
                                                        BindingNumber number) const;
  // Zeros if the descriptor holds no buffer.
  std::optional<VkDescriptorBufferInfo> Element(VkPipelineBindPoint point, uint32_t set,
                                                DescriptorPlace place) const;
  // The same for an image.
  std::optional<VkImageView> Image(VkPipelineBindPoint point, uint32_t set, DescriptorPlace place) const;
  // The sets whose layouts are known, in order. They last until the next event.
  std::vector<Set> SetsAt(VkPipelineBindPoint point) const;

 private:
  struct Bound {
    std::shared_ptr<const DescriptorSet> set;
    std::vector<uint32_t> dynamic_offsets;
    std::map<DescriptorPlace, VkDescriptorBufferInfo> pushed;  // In place of a set.
    std::map<DescriptorPlace, VkImageView> pushed_images;
    const SetLayout* pushed_layout = nullptr;
  };

  void Apply(const ResourceUsageLog::BindSet& bind, const ResourceUsageLog& usage,
             const Descriptors& descriptors);
  void Apply(const ResourceUsageLog::PushBuffer& push);
  void Apply(const ResourceUsageLog::PushImage& push);

  std::map<std::pair<VkPipelineBindPoint, uint32_t>, Bound> sets_;
  size_t next_dynamic_offset_ = 0;
};

}  // namespace shaderlog::agent
