#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "agent/layer/watch/descriptor_set.h"
#include "agent/layer/watch/trail.h"
#include "record/watch_options.h"

namespace shaderlog::agent {

// The storage buffers that are bound at some point of a recording.
class Bindings {
 public:
  void Apply(const Trail::BindSet& bind, const Trail& trail, const Descriptors& descriptors);
  void Apply(const Trail::PushBuffer& push);

  // Nothing if no set is bound there, as with a descriptor buffer.
  std::optional<std::vector<VkDescriptorBufferInfo>> At(VkPipelineBindPoint point,
                                                        BindingNumber number) const;

 private:
  struct Bound {
    std::shared_ptr<const DescriptorSet> set;
    std::vector<uint32_t> dynamic_offsets;
    std::map<DescriptorPlace, VkDescriptorBufferInfo> pushed;  // In place of a set.
  };

  std::map<std::pair<VkPipelineBindPoint, uint32_t>, Bound> sets_;
  size_t next_dynamic_offset_ = 0;
};

}  // namespace shaderlog::agent
