// Some commands take the description of a pipeline layout in place of a handle. It needs the same widened
// ranges as the layouts that it must be compatible with.
#pragma once

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

// A copy of a struct whose chain may describe a layout.
template <typename Info>
class WithWidenedLayout {
 public:
  WithWidenedLayout(Device& device, const Info& info) : info_(info) {
    auto* layout = chain_.Edit<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    if (layout == nullptr) return;
    device.part<Pipelines>()
        .push_layouts.For({layout->pPushConstantRanges, layout->pushConstantRangeCount})
        ->WriteRangesTo(*layout);
  }
  WithWidenedLayout(const WithWidenedLayout&) = delete;
  WithWidenedLayout& operator=(const WithWidenedLayout&) = delete;

  const Info& info() const { return info_; }

 private:
  Info info_;
  ChainEditor chain_{info_.pNext};
};

// Wraps the commands that bind descriptors, so it must come after the features that hook those.
void InstallInlineLayouts(Device& device);

}  // namespace shaderlog::agent
