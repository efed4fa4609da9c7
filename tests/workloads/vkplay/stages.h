#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/layout.h"
#include "tests/workloads/vkplay/shader.h"

namespace vkplay {

// What a pipeline stage or a shader object is given beside its code.
class StageExtras {
 public:
  StageExtras(const Plan& plan, const Layout& layout);
  StageExtras(const StageExtras&) = delete;  // Points into itself.

  // Each is null if the plan has no use for it.
  const void* chain() const { return chain_; }
  const VkSpecializationInfo* specialization() const {
    return specialization_.pData ? &specialization_ : nullptr;
  }

 private:
  VkSpecializationInfo specialization_{};
  const void* chain_ = nullptr;
  VkDescriptorSetAndBindingMappingEXT mapping_{};
  VkShaderDescriptorSetAndBindingMappingInfoEXT mappings_{};
};

// The stages of one pipeline, and all that they point to. They start without code, as binaries want them.
class Stages {
 public:
  Stages(const Device& device, const Layout& layout, std::span<const Shader> shaders);

  // Gives each stage its SPIR-V, inline or as a module. Stages from one file share a module.
  void AddCode();
  // Gives each stage an identifier in place of code. `identifiers` must outlive this.
  void AddIdentifiers(std::span<const Bytes> identifiers);

  std::span<const VkPipelineShaderStageCreateInfo> infos() const { return infos_; }
  // The driver's identifier for each stage's code, after AddCode.
  std::vector<Bytes> Identifiers() const;

 private:
  const Device& device_;
  std::span<const Shader> shaders_;
  StageExtras extras_;
  std::vector<VkPipelineShaderStageCreateInfo> infos_;
  std::map<std::string, Owned<VkShaderModule>> modules_;
  std::deque<VkShaderModuleCreateInfo> code_;
  std::deque<VkPipelineShaderStageModuleIdentifierCreateInfoEXT> identifiers_;
};

// The debug name for a shader's module or object: its file's, or none without --pipeline-name.
std::string DebugName(const Plan& plan, const Shader& shader);

}  // namespace vkplay
