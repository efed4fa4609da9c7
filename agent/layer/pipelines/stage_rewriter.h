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
  bool primitive_id = false;
  const void* pipeline_chain = nullptr;
};

enum class Linkage {
  kComplete,
  kOpen,         // More shaders may join these: through libraries, as shader objects, or in an execution set.
  kUnsupported,  // Commands that the layer can't follow may bind them.
};

// A shader that the registry knows.
struct RegisteredShader {
  ShaderSource source() const { return {module->code, module->hash, entry, stage, target, obstacle}; }

  size_t request = 0;  // Its index among the requests.
  std::shared_ptr<ShaderModule> module;
  std::string entry;
  Stage stage{};
  spirv::Target target;
  std::string_view obstacle;
  ShaderFacts facts;
  Extent group_size{};  // As in StageShader.
};

// The shaders of one pipeline, library or shader object. It refers to nothing of the program's.
struct RegisteredStages {
  std::vector<RegisteredShader> shaders;  // A stage that the layer doesn't know has none.
  size_t requests = 0;
  const PushLayout* layout = nullptr;  // Null for a library with no shaders.
  Linkage linkage = Linkage::kComplete;
  std::string_view tail_pinned_by;  // The extension through which they may read the push constant tail.
};

// The shaders that one pipeline, library or shader object is to be made from.
struct RewrittenStages {
  ShaderSetNeeds needs;
  std::vector<std::vector<uint32_t>> code;  // By request. Empty for a shader that stays as it is.
};

RegisteredStages RegisterStages(Device& device, std::span<const StageRequest> requests,
                                const PushLayout& layout, Linkage linkage);

// Rewrites the shaders that log. One that reads the push constant tail is rewritten too, if one that logs may
// run beside it. Throws an Error that says why if any of that fails.
RewrittenStages RewriteStages(Device& device, const RegisteredStages& stages);
// The same, but then all stay as they are, and a notice says why.
RewrittenStages RewriteOrGiveUp(Device& device, const RegisteredStages& stages);

// Reports why these shaders won't be captured. Returns what they need when they run unchanged.
ShaderSetNeeds GiveUpOn(Device& device, ShaderSetNeeds needs, std::string_view reason);
// The reason to give when the driver fails to compile the rewritten shaders.
std::string RefusalBy(VkResult result);

}  // namespace shaderlog::agent
