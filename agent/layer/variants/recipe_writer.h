#pragma once

#include <unordered_map>

#include "agent/layer/pipelines/creation_observer.h"
#include "agent/layer/variants/variant_cache.h"

namespace shaderlog::agent {

// Attaches a VariantCache to each pipeline and shader object as it is made. One that can't be made again gets
// the current probes there and then. Thread-safe.
class RecipeWriter : public CreationObserver, public PipelineObserver {
 public:
  RecipeWriter(Device& device, const CurrentPlan& plan) : device_(device), plan_(plan) {}

  void OnPipelineRequested(PipelineInfo info, const PipelineRequest& request, Creation& creation) override;
  void OnShaderObjectsRequested(std::span<const VkShaderCreateInfoEXT> infos,
                                std::span<Creation> creations) override;

  void OnRenderPassCreated(VkRenderPass pass, const VkRenderPassCreateInfo& info) override;
  void OnRenderPass2Created(VkRenderPass pass, const VkRenderPassCreateInfo2& info) override;
  void OnRenderPassDestroying(VkRenderPass pass) override;

 private:
  // `copy` fills in the recipe's info, and throws an Error if that can't be done.
  template <typename Copy>
  void Write(std::span<Creation* const> group, std::span<const VkPipeline> libraries, Copy copy);
  void CopyInfo(const VkComputePipelineCreateInfo* info, Recipe& recipe) const;
  void CopyInfo(const VkGraphicsPipelineCreateInfo* info, Recipe& recipe) const;
  static void CopyInfo(const VkRayTracingPipelineCreateInfoKHR* info, Recipe& recipe);
  void WriteShaderObjects(std::span<const VkShaderCreateInfoEXT> infos, std::span<Creation* const> group);
  void KeepStages(const RegisteredStages& stages, Recipe& recipe);
  void AddProbesNow(RegisteredStages& stages, Recipe& recipe) const;
  std::shared_ptr<ShaderModule> Intern(const std::shared_ptr<ShaderModule>& module);

  Device& device_;
  const CurrentPlan& plan_;
  ObjectMap<VkRenderPass, const std::vector<SubpassAttachments>> render_passes_;
  // Many programs make a module afresh for each pipeline, so recipes share the first with the same code.
  Mutex mutex_;
  std::unordered_map<uint64_t, std::weak_ptr<ShaderModule>> modules_ GUARDED_BY(mutex_);  // By hash.
  size_t next_sweep_ GUARDED_BY(mutex_) = 0;  // The size at which expired ones are next removed.
};

}  // namespace shaderlog::agent
