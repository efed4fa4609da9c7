#pragma once

#include <memory>
#include <span>
#include <vector>

#include "agent/layer/device.h"
#include "agent/layer/shader_module.h"

namespace shaderlog::agent {

// One shader that is about to be compiled.
struct StageRequest {
  std::shared_ptr<ShaderModule> module;
  const char* entry = nullptr;
  VkShaderStageFlagBits stage{};
  const VkSpecializationInfo* specialization = nullptr;
  bool multiview = false;
  bool per_sample = false;
};

// The shaders that one pipeline, library or shader object is to be made from.
struct RewrittenStages {
  ProgramNeeds needs;
  std::vector<std::vector<uint32_t>> code;  // By request. Empty for a shader that stays as it is.
};

// Whether more shaders may join these, through libraries or as shader objects.
enum class Company { kComplete, kOpen };

// Registers the shaders, and rewrites those that log. A shader that reads the push constant tail is rewritten
// too, if one that logs may run beside it. If any of that fails, all stay as they are, and a notice says why.
RewrittenStages RewriteStages(Device& device, std::span<const StageRequest> requests,
                              const PushLayout* layout, Company company);

// Says why these shaders won't be captured, and returns what they need as they are.
ProgramNeeds GiveUpOn(Device& device, ProgramNeeds needs, std::string_view reason);
// That reason, when the driver fails to compile them.
std::string RefusalBy(VkResult result);

}  // namespace shaderlog::agent
