#pragma once

#include <memory>
#include <span>
#include <vector>

#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

// One shader that is about to be compiled.
struct StageRequest {
  std::shared_ptr<ShaderModule> module;
  const char* entry = nullptr;
  VkShaderStageFlagBits stage{};
  const VkSpecializationInfo* specialization = nullptr;
  const void* chain = nullptr;
  bool multiview = false;
  bool per_sample = false;
};

// The shaders that one pipeline, library or shader object is to be made from.
struct RewrittenStages {
  ShaderSetNeeds needs;
  std::vector<std::vector<uint32_t>> code;  // By request. Empty for a shader that stays as it is.
};

enum class Linkage {
  kComplete,
  kOpen,         // More shaders may join these: through libraries, as shader objects, or in an execution set.
  kUnsupported,  // Commands that the layer can't follow may bind them.
};

// Registers the shaders, and rewrites those that log. A shader that reads the push constant tail is rewritten
// too, if one that logs may run beside it. If any of that fails, all stay as they are, and a notice says why.
RewrittenStages RewriteStages(Device& device, std::span<const StageRequest> requests,
                              const PushLayout& layout, Linkage linkage);

// Reports why these shaders won't be captured. Returns what they need when they run unchanged.
ShaderSetNeeds GiveUpOn(Device& device, ShaderSetNeeds needs, std::string_view reason);
// The reason to give when the driver fails to compile the rewritten shaders.
std::string RefusalBy(VkResult result);

}  // namespace shaderlog::agent
