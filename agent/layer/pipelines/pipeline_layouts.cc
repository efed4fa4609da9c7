// Pipeline layouts, whose push constant ranges are widened as push_layout.h explains, and what they are made
// from.
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {
namespace {

VkResult CreateSamplerYcbcrConversion(VkDevice handle, const VkSamplerYcbcrConversionCreateInfo* info,
                                      const VkAllocationCallbacks* /*allocator*/,
                                      VkSamplerYcbcrConversion* conversion) {
  Device& device = Device::Of(handle);
  auto& shared = device.part<Pipelines>().shared;
  return shared.conversions.Create(device.next().CreateSamplerYcbcrConversion, info, conversion);
}

void DestroySamplerYcbcrConversion(VkDevice handle, VkSamplerYcbcrConversion conversion,
                                   const VkAllocationCallbacks* /*allocator*/) {
  Device::Of(handle).part<Pipelines>().shared.conversions.Destroy(conversion);
}

VkResult CreateSampler(VkDevice handle, const VkSamplerCreateInfo* info,
                       const VkAllocationCallbacks* /*allocator*/, VkSampler* sampler) {
  Device& device = Device::Of(handle);
  auto& shared = device.part<Pipelines>().shared;
  const auto* ycbcr =
      FindInChain<VkSamplerYcbcrConversionInfo>(info->pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
  std::vector<ObjectHold> uses;
  if (ycbcr != nullptr) uses.push_back(shared.conversions.Hold(ycbcr->conversion));
  return shared.samplers.Create(device.next().CreateSampler, info, sampler, std::move(uses));
}

void DestroySampler(VkDevice handle, VkSampler sampler, const VkAllocationCallbacks* /*allocator*/) {
  Device::Of(handle).part<Pipelines>().shared.samplers.Destroy(sampler);
}

// For other types of descriptor, the pointer may be garbage.
std::span<const VkSampler> ImmutableSamplersOf(const VkDescriptorSetLayoutBinding& binding) {
  const bool has_samplers = binding.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER ||
                            binding.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (!has_samplers || binding.pImmutableSamplers == nullptr) return {};
  return {binding.pImmutableSamplers, binding.descriptorCount};
}

VkResult CreateDescriptorSetLayout(VkDevice handle, const VkDescriptorSetLayoutCreateInfo* info,
                                   const VkAllocationCallbacks* /*allocator*/,
                                   VkDescriptorSetLayout* layout) {
  Device& device = Device::Of(handle);
  auto& shared = device.part<Pipelines>().shared;
  std::vector<ObjectHold> uses;
  for (const VkDescriptorSetLayoutBinding& binding : std::span(info->pBindings, info->bindingCount)) {
    for (VkSampler sampler : ImmutableSamplersOf(binding)) uses.push_back(shared.samplers.Hold(sampler));
  }
  const VkResult result =
      shared.set_layouts.Create(device.next().CreateDescriptorSetLayout, info, layout, std::move(uses));
  if (result == VK_SUCCESS) device.Notify(&PipelineObserver::OnSetLayoutCreated, *layout, *info);
  return result;
}

void DestroyDescriptorSetLayout(VkDevice handle, VkDescriptorSetLayout layout,
                                const VkAllocationCallbacks* /*allocator*/) {
  Device& device = Device::Of(handle);
  device.Notify(&PipelineObserver::OnSetLayoutDestroying, layout);
  device.part<Pipelines>().shared.set_layouts.Destroy(layout);
}

VkResult CreatePipelineLayout(VkDevice handle, const VkPipelineLayoutCreateInfo* info,
                              const VkAllocationCallbacks* /*allocator*/, VkPipelineLayout* layout) {
  Device& device = Device::Of(handle);
  auto& pipelines = device.part<Pipelines>();
  auto pushes = pipelines.push_layouts.For({info->pPushConstantRanges, info->pushConstantRangeCount});
  std::vector<ObjectHold> uses;
  for (VkDescriptorSetLayout set_layout : std::span(info->pSetLayouts, info->setLayoutCount))
    uses.push_back(pipelines.shared.set_layouts.Hold(set_layout));
  VkPipelineLayoutCreateInfo widened = *info;
  pushes->WriteRangesTo(widened);
  const VkResult result =
      pipelines.shared.layouts.Create(device.next().CreatePipelineLayout, &widened, layout, std::move(uses));
  if (result != VK_SUCCESS) return result;
  pipelines.layouts.Insert(*layout, std::move(pushes));
  device.Notify(&PipelineObserver::OnPipelineLayoutCreated, *layout, *info);
  return result;
}

void DestroyPipelineLayout(VkDevice handle, VkPipelineLayout layout,
                           const VkAllocationCallbacks* /*allocator*/) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().layouts.Erase(layout);
  device.Notify(&PipelineObserver::OnPipelineLayoutDestroying, layout);
  device.part<Pipelines>().shared.layouts.Destroy(layout);
}

}  // namespace

Hooks PipelineLayoutHooks() {
  return {SHADERLOG_HOOK(CreateSamplerYcbcrConversion),
          SHADERLOG_HOOK(DestroySamplerYcbcrConversion),
          SHADERLOG_HOOK(CreateSampler),
          SHADERLOG_HOOK(DestroySampler),
          SHADERLOG_HOOK(CreateDescriptorSetLayout),
          SHADERLOG_HOOK(DestroyDescriptorSetLayout),
          SHADERLOG_HOOK(CreatePipelineLayout),
          SHADERLOG_HOOK(DestroyPipelineLayout)};
}

}  // namespace shaderlog::agent
