// VK_KHR_pipeline_binary. A binary from another run has no SPIR-V to rewrite, and one from this run would be
// unsafe without the layer. So each run poses as a driver of its own, and programs compile afresh as after an
// update.
#include "agent/layer/dispatch/instance.h"
#include "agent/layer/pipelines/pipeline_draft.h"
#include "agent/layer/pipelines/pipelines.h"

namespace shaderlog::agent {

namespace {

VkResult GetPipelineKeyKHR(VkDevice handle, const VkPipelineCreateInfoKHR* info,
                           VkPipelineBinaryKeyKHR* key) {
  const VkResult result = Device::Of(handle).next().GetPipelineKeyKHR(handle, info, key);
  if (result == VK_SUCCESS) SaltForThisProcess({key->key, key->keySize});
  return result;
}

VkResult CreatePipelineBinariesKHR(VkDevice handle, const VkPipelineBinaryCreateInfoKHR* info,
                                   const VkAllocationCallbacks* allocator,
                                   VkPipelineBinaryHandlesInfoKHR* out) {
  Device& device = Device::Of(handle);
  const std::span binaries(out->pPipelineBinaries,
                           out->pPipelineBinaries != nullptr ? out->pipelineBinaryCount : 0);
  if (info->pipeline == VK_NULL_HANDLE) {
    std::ranges::fill(binaries, VK_NULL_HANDLE);
    return info->pPipelineCreateInfo != nullptr ? VK_PIPELINE_BINARY_MISSING_KHR
                                                : VK_ERROR_INITIALIZATION_FAILED;
  }
  const VkResult result = device.next().CreatePipelineBinariesKHR(handle, info, allocator, out);
  if (result < 0) return result;
  for (VkPipelineBinaryKHR binary :
       binaries.first(std::min<size_t>(binaries.size(), out->pipelineBinaryCount))) {
    device.part<Pipelines>().binaries.Insert(binary, device.part<Pipelines>().pipelines.Find(info->pipeline));
  }
  return result;
}

void DestroyPipelineBinaryKHR(VkDevice handle, VkPipelineBinaryKHR binary,
                              const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().binaries.Erase(binary);
  device.next().DestroyPipelineBinaryKHR(handle, binary, allocator);
}

}  // namespace

void IncludeBinaries(const Device& device, const void* chain, ShaderSetNeeds& needs) {
  const auto* info = FindInChain<VkPipelineBinaryInfoKHR>(chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
  if (info == nullptr) return;
  for (VkPipelineBinaryKHR binary : std::span(info->pPipelineBinaries, info->binaryCount)) {
    if (const auto shaders = device.part<Pipelines>().binaries.Find(binary)) needs.Include(shaders->needs());
  }
}

Hooks PipelineBinaryHooks() {
  return {SHADERLOG_HOOK(GetPipelineKeyKHR), SHADERLOG_HOOK(CreatePipelineBinariesKHR),
          SHADERLOG_HOOK(DestroyPipelineBinaryKHR)};
}

}  // namespace shaderlog::agent
