#pragma once

#include "agent/capture/shader_registry.h"
#include "agent/layer/device/device.h"
#include "agent/layer/device/slot_pool.h"
#include "agent/layer/pipelines/push_layout.h"
#include "agent/layer/pipelines/shader_module.h"
#include "agent/layer/pipelines/shader_set.h"

namespace shaderlog::agent {

class PipelineObserver {
 public:
  virtual ~PipelineObserver() = default;

  // A pipeline or shader object is about to be made with this shader. It may have been used before.
  virtual void OnShaderUsed(ShaderId /*shader*/, const ShaderSource& /*source*/) {}
  virtual void OnPipelineLayoutCreated(VkPipelineLayout /*layout*/,
                                       const VkPipelineLayoutCreateInfo& /*info*/) {}
  virtual void OnPipelineLayoutDestroying(VkPipelineLayout /*layout*/) {}
  virtual void OnRenderPassCreated(VkRenderPass /*pass*/, const VkRenderPassCreateInfo& /*info*/) {}
  virtual void OnRenderPass2Created(VkRenderPass /*pass*/, const VkRenderPassCreateInfo2& /*info*/) {}
  virtual void OnRenderPassDestroying(VkRenderPass /*pass*/) {}
};

// Either all of a render pass's subpasses have views, or none has. So there is nothing more to record.
struct MultiviewPass {};

// The device's part for pipelines, shader objects and what they are made from. Each member is thread-safe.
struct Pipelines {
  explicit Pipelines(const Driver& driver) : push_layouts(driver), slots(driver) {}

  PushLayouts push_layouts;
  SlotPool slots;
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
