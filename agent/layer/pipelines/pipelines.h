#pragma once

#include "agent/capture/shader_registry.h"
#include "agent/layer/device/device.h"
#include "agent/layer/device/slot_pool.h"
#include "agent/layer/pipelines/push_layout.h"
#include "agent/layer/pipelines/shader_module.h"
#include "agent/layer/pipelines/shader_set.h"
#include "agent/layer/pipelines/shared_objects.h"

namespace shaderlog::agent {

class PipelineObserver {
 public:
  virtual ~PipelineObserver() = default;

  // A pipeline or shader object is about to be made with this shader. It may have been used before.
  virtual void OnShaderUsed(ShaderId /*shader*/, const ShaderSource& /*source*/) {}
  virtual void OnSetLayoutCreated(VkDescriptorSetLayout /*layout*/,
                                  const VkDescriptorSetLayoutCreateInfo& /*info*/) {}
  virtual void OnSetLayoutDestroying(VkDescriptorSetLayout /*layout*/) {}
  virtual void OnPipelineLayoutCreated(VkPipelineLayout /*layout*/,
                                       const VkPipelineLayoutCreateInfo& /*info*/) {}
  virtual void OnPipelineLayoutDestroying(VkPipelineLayout /*layout*/) {}
  virtual void OnRenderPassCreated(VkRenderPass /*pass*/, const VkRenderPassCreateInfo& /*info*/) {}
  virtual void OnRenderPass2Created(VkRenderPass /*pass*/, const VkRenderPassCreateInfo2& /*info*/) {}
  virtual void OnRenderPassDestroying(VkRenderPass /*pass*/) {}
};

// Either all of a render pass's subpasses have views, or none has. So there is nothing more to record.
struct MultiviewPass {};

// What a feature must hold in order to make a pipeline or shader object again.
struct SharedInputs {
  explicit SharedInputs(const Driver& driver)
      : conversions(driver), samplers(driver), set_layouts(driver), layouts(driver), render_passes(driver) {}

  SharedObjects<VkSamplerYcbcrConversion, &DeviceFunctions::DestroySamplerYcbcrConversion> conversions;
  SharedObjects<VkSampler, &DeviceFunctions::DestroySampler> samplers;
  SharedObjects<VkDescriptorSetLayout, &DeviceFunctions::DestroyDescriptorSetLayout> set_layouts;
  SharedObjects<VkPipelineLayout, &DeviceFunctions::DestroyPipelineLayout> layouts;
  SharedObjects<VkRenderPass, &DeviceFunctions::DestroyRenderPass> render_passes;
};

// The device's part for pipelines, shader objects and what they are made from. Each member is thread-safe.
struct Pipelines {
  explicit Pipelines(const Driver& driver) : push_layouts(driver), slots(driver), shared(driver) {}

  PushLayouts push_layouts;
  SlotPool slots;
  SharedInputs shared;
  std::atomic<uint64_t> names_given = 0;  // Rises after a pipeline or a shader has been named.
  ObjectMap<VkShaderModule, ShaderModule> modules;
  ObjectMap<VkPipelineLayout, const PushLayout> layouts;
  ObjectMap<VkRenderPass, const MultiviewPass> multiview_passes;
  ObjectMap<VkPipeline, ShaderSet> pipelines;
  ObjectMap<VkShaderEXT, ShaderSet> shader_objects;
  ObjectMap<VkPipelineBinaryKHR, ShaderSet> binaries;
};

void InstallPipelines(Device& device);

// InstallPipelines installs these hooks, each list from a file of its own.
Hooks PipelineBinaryHooks();
Hooks PipelineLayoutHooks();
Hooks RenderPassHooks();
Hooks ShaderModuleHooks();
Hooks ShaderObjectHooks();

}  // namespace shaderlog::agent
