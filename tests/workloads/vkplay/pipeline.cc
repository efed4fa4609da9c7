#include "tests/workloads/vkplay/pipeline.h"

#include <cstdio>
#include <thread>

#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/pipeline_binaries.h"
#include "tests/workloads/vkplay/stages.h"

namespace vkplay {
namespace {

void SetStages(VkComputePipelineCreateInfo& info, const Stages& stages) { info.stage = stages.infos()[0]; }

void SetStages(auto& info, const Stages& stages) {
  info.stageCount = Count(stages.infos());
  info.pStages = stages.infos().data();
}

VkResult CallDriver(const Device& device, const VkComputePipelineCreateInfo& info, VkPipeline& pipeline) {
  return vkCreateComputePipelines(device, device.cache(), 1, &info, nullptr, &pipeline);
}

VkResult CallDriver(const Device& device, const VkGraphicsPipelineCreateInfo& info, VkPipeline& pipeline) {
  return vkCreateGraphicsPipelines(device, device.cache(), 1, &info, nullptr, &pipeline);
}

VkResult CallDriver(const Device& device, const VkRayTracingPipelineCreateInfoKHR& info,
                    VkPipeline& pipeline) {
  Owned<VkDeferredOperationKHR> operation;
  if (device.plan().deferred) {
    VkDeferredOperationKHR created{};
    VK_CHECK(VK_FN(device, vkCreateDeferredOperationKHR)(device, nullptr, &created));
    operation = Own(device, created, VK_FN(device, vkDestroyDeferredOperationKHR));
  }
  const VkResult result = VK_FN(device, vkCreateRayTracingPipelinesKHR)(device, operation, device.cache(), 1,
                                                                        &info, nullptr, &pipeline);
  if (result == VK_OPERATION_NOT_DEFERRED_KHR) return VK_SUCCESS;
  if (result != VK_OPERATION_DEFERRED_KHR) return result;

  const auto outcome = [&] { return VK_FN(device, vkGetDeferredOperationResultKHR)(device, operation); };
  std::thread([&] {
    do {
      const VkResult joined = VK_FN(device, vkDeferredOperationJoinKHR)(device, operation);
      if (joined < 0) Check(joined, "vkDeferredOperationJoinKHR");
    } while (outcome() == VK_NOT_READY);
  }).join();
  return outcome();
}

// Null if `flags` allows the driver to decline to compile, and it did. `flags` may have the bits that only
// VkPipelineCreateFlags2 has.
template <class Info>
Owned<VkPipeline> Compile(const Device& device, Info info, const Stages& stages, uint64_t flags = 0) {
  SetStages(info, stages);
  flags |= info.flags;
  if (device.plan().descriptors == DescriptorStyle::kBuffer)
    flags |= VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  if (device.plan().descriptors == DescriptorStyle::kHeap)
    flags |= VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT;
  if (!device.plan().execution_set.empty()) flags |= VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT;
  const bool is_wide = flags > VK_PIPELINE_CREATE_FLAG_BITS_MAX_ENUM;
  info.flags = is_wide ? 0 : static_cast<VkPipelineCreateFlags>(flags);
  VkPipelineCreateFlags2CreateInfoKHR wide{VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, nullptr,
                                           flags};
  if (is_wide) Chain(info, wide);
  VkPipeline pipeline{};
  const VkResult result = CallDriver(device, info, pipeline);
  const bool may_decline = (flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0;
  if (may_decline && result == VK_PIPELINE_COMPILE_REQUIRED) return {};
  Check(result, "creating a pipeline");
  return Own(device, pipeline, vkDestroyPipeline);
}

// The file holds the driver's algorithm, then an identifier for each stage.
Owned<VkPipeline> MakeWithIdentifiers(const Device& device, const Layout& layout,
                                      std::span<const Shader> shaders, const auto& info) {
  const auto properties = device.Query<VkPhysicalDeviceShaderModuleIdentifierPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MODULE_IDENTIFIER_PROPERTIES_EXT);
  const auto& uuid = properties.shaderModuleIdentifierAlgorithmUUID;
  const Bytes algorithm(std::begin(uuid), std::end(uuid));

  const std::vector<Bytes> saved = ReadBlobs(device.plan().identifiers);
  if (saved.size() == 1 + shaders.size() && saved[0] == algorithm) {
    Stages stages(device, layout, shaders);
    stages.AddIdentifiers(std::span(saved).subspan(1));
    if (auto pipeline =
            Compile(device, info, stages, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)) {
      ReportSource("identifiers");
      return pipeline;
    }
  }
  Stages stages(device, layout, shaders);
  stages.AddCode();
  std::vector<Bytes> blobs = stages.Identifiers();
  blobs.insert(blobs.begin(), algorithm);
  WriteBlobs(device.plan().identifiers, blobs);
  ReportSource("spirv");
  return Compile(device, info, stages);
}

Owned<VkPipeline> MakeWithBinaries(const Device& device, const Layout& layout,
                                   std::span<const Shader> shaders, auto info) {
  Stages stages(device, layout, shaders);
  const std::vector<Owned<VkPipelineBinaryKHR>> saved = LoadPipelineBinaries(device, device.plan().binaries);
  if (!saved.empty()) {
    const std::vector<VkPipelineBinaryKHR> handles(saved.begin(), saved.end());
    VkPipelineBinaryInfoKHR binaries{VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, nullptr, Count(handles),
                                     handles.data()};
    Chain(info, binaries);
    ReportSource("binaries");
    return Compile(device, info, stages);
  }
  stages.AddCode();
  Owned<VkPipeline> pipeline = Compile(device, info, stages, VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR);
  SavePipelineBinaries(device, pipeline, device.plan().binaries);
  ReportSource("spirv");
  return pipeline;
}

}  // namespace

Owned<VkPipeline> MakePipeline(const Device& device, const Layout& layout, std::span<const Shader> shaders,
                               const PipelineInfo& info) {
  const auto make = [&](const auto& typed_info) {
    if (!device.plan().identifiers.empty()) return MakeWithIdentifiers(device, layout, shaders, typed_info);
    if (!device.plan().binaries.empty()) return MakeWithBinaries(device, layout, shaders, typed_info);
    Stages stages(device, layout, shaders);
    stages.AddCode();
    return Compile(device, typed_info, stages);
  };
  return std::visit(make, info);
}

void ReportSource(const char* source) { std::printf("source: %s\n", source); }

}  // namespace vkplay
