#pragma once

#include <memory>
#include <span>
#include <variant>

#include "agent/layer/pipelines/pipeline_draft.h"

namespace shaderlog::agent {

// A pipeline or shader object whose shaders have been registered, and have yet to be rewritten.
struct Creation {
  RegisteredStages stages;                                  // An observer may give them probes.
  std::shared_ptr<const ShaderSet::Attachment> attachment;  // And leave this for the object's ShaderSet.
};

// Each method is called on the thread that creates, before the driver is.
class CreationObserver {
 public:
  virtual ~CreationObserver() = default;

  virtual void OnPipelineRequested(PipelineInfo info, const PipelineRequest& request, Creation& creation) = 0;
  // There is one Creation for each info.
  virtual void OnShaderObjectsRequested(std::span<const VkShaderCreateInfoEXT> infos,
                                        std::span<Creation> creations) = 0;
};

}  // namespace shaderlog::agent
