#pragma once

#include <deque>
#include <span>
#include <variant>
#include <vector>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/stage_rewriter.h"

namespace shaderlog::agent {

using PipelineInfo = std::variant<const VkComputePipelineCreateInfo*, const VkGraphicsPipelineCreateInfo*,
                                  const VkRayTracingPipelineCreateInfoKHR*>;

// What the three kinds of pipeline create info have in common.
struct PipelineRequest {
  std::span<const VkPipelineShaderStageCreateInfo> stages;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::span<const VkPipeline> libraries;
  bool uses_heaps = false;  // It then has no layout.
  bool is_bindable_by_gpu = false;
  bool is_bindable_by_unsupported_commands = false;
  bool is_library = false;
  bool yields_binaries = false;
  bool stops_the_batch = false;  // If it fails, the pipelines after it aren't made.
  bool multiview = false;
  bool per_sample = false;
  bool primitive_id = false;
  const void* chain = nullptr;
};

PipelineRequest Describe(const Device& device, const VkComputePipelineCreateInfo& info);
PipelineRequest Describe(const Device& device, const VkGraphicsPipelineCreateInfo& info);
PipelineRequest Describe(const Device& device, const VkRayTracingPipelineCreateInfoKHR& info);

// The parts of a graphics pipeline that a create info itself describes, as opposed to its libraries.
VkGraphicsPipelineLibraryFlagsEXT PartsOf(const VkGraphicsPipelineCreateInfo& info);

// Whether a stage names its module only by identifier, which leaves the layer no code to read.
bool LacksCode(const PipelineRequest& request);

// One pipeline's stages as the driver is to get them. It owns what they point to.
class PipelineDraft {
 public:
  PipelineDraft(Device& device, PipelineInfo info, const PipelineRequest& request);
  PipelineDraft(const PipelineDraft&) = delete;
  PipelineDraft& operator=(const PipelineDraft&) = delete;
  ~PipelineDraft();

  // Empty if the program's own are to be used.
  std::span<const VkPipelineShaderStageCreateInfo> stages() const { return stages_; }
  const ShaderSetNeeds& needs() const { return rewritten_.needs; }
  // Goes back to the program's own stages.
  void Revert(std::string_view reason);
  std::shared_ptr<ShaderSet> MakeShaderSet(VkPipeline pipeline) const;

 private:
  void Substitute(VkPipelineShaderStageCreateInfo& stage, const std::vector<uint32_t>& code);

  Device& device_;
  PipelineRequest request_;
  RewrittenStages rewritten_;
  std::shared_ptr<const ShaderSet::Attachment> attachment_;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  std::vector<VkShaderModule> modules_;
  std::deque<ChainEditor> chains_;
};

// Adds what the pipelines behind any binaries in the chain need.
void IncludeBinaries(const Device& device, const void* chain, ShaderSetNeeds& needs);

}  // namespace shaderlog::agent
