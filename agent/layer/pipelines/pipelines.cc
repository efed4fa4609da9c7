// Creates pipelines from rewritten stages, or from the program's own if the driver won't have those.
#include "agent/layer/pipelines/pipelines.h"

#include <algorithm>
#include <deque>

#include "agent/layer/pipelines/compile_timer.h"
#include "agent/layer/pipelines/pipeline_draft.h"

namespace shaderlog::agent {
namespace {

template <typename Info>
Info WithStages(Info info, std::span<const VkPipelineShaderStageCreateInfo> stages) {
  if (stages.empty()) return info;
  if constexpr (std::is_same_v<Info, VkComputePipelineCreateInfo>) {
    info.stage = stages.front();
  } else {
    info.pStages = stages.data();
  }
  return info;
}

// `create` passes a span of infos to the driver, and has it write that many handles.
template <typename Info, typename Create>
VkResult CreateFromCode(Device& device, std::span<const Info> infos, const VkAllocationCallbacks* allocator,
                        VkPipeline* pipelines, Create create) {
  std::deque<PipelineDraft> drafts;
  std::vector<Info> changed;
  for (const Info& info : infos) {
    changed.push_back(WithStages(info, drafts.emplace_back(device, &info, Describe(device, info)).stages()));
  }
  ShaderSetNeeds instrumented;
  for (const PipelineDraft& draft : drafts) {
    if (draft.needs().logs) instrumented.Include(draft.needs());
  }
  const TimedCompile timed(device, instrumented);
  const std::span handles(pipelines, infos.size());
  VkResult result = create(std::span<const Info>(changed), pipelines);

  const auto is_rewritten = [](const PipelineDraft& draft) { return !draft.stages().empty(); };
  if (result < 0 && std::ranges::any_of(drafts, is_rewritten)) {
    for (VkPipeline pipeline : handles)
      device.next().DestroyPipeline(device.driver().device, pipeline, allocator);
    for (PipelineDraft& draft : drafts) draft.Revert(RefusalBy(result));
    result = create(infos, pipelines);
  }
  for (size_t i = 0; i < handles.size(); ++i) {
    if (handles[i] != VK_NULL_HANDLE)
      device.part<Pipelines>().pipelines.Insert(handles[i], drafts[i].MakeShaderSet(handles[i]));
  }
  return result;
}

// A pipeline that has only module identifiers is told that it must be compiled. That is the answer to a cache
// miss, so its program is ready to come back with the SPIR-V.
template <typename Info, typename Create>
VkResult CreatePipelines(Device& device, std::span<const Info> infos, const VkAllocationCallbacks* allocator,
                         VkPipeline* pipelines, Create create) {
  std::fill_n(pipelines, infos.size(), VK_NULL_HANDLE);
  const auto lacks_code = [&](const Info& info) { return LacksCode(Describe(device, info)); };
  if (std::ranges::none_of(infos, lacks_code))
    return CreateFromCode(device, infos, allocator, pipelines, create);

  VkResult worst = VK_PIPELINE_COMPILE_REQUIRED;
  for (size_t i = 0; i < infos.size(); ++i) {
    if (!lacks_code(infos[i])) {
      Info alone = infos[i];  // Deriving is only a hint, and its index would be wrong.
      alone.flags &= ~VK_PIPELINE_CREATE_DERIVATIVE_BIT;
      const VkResult result =
          CreateFromCode(device, std::span<const Info>(&alone, 1), allocator, &pipelines[i], create);
      if (result < 0) worst = result;
    }
    if (pipelines[i] == VK_NULL_HANDLE && Describe(device, infos[i]).stops_the_batch) break;
  }
  return worst;
}

template <typename Info, auto kNext>
VkResult CreateWith(VkDevice handle, VkPipelineCache cache, uint32_t count, const Info* infos,
                    const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  Device& device = Device::Of(handle);
  return CreatePipelines(device, std::span(infos, count), allocator, pipelines,
                         [&](auto some, VkPipeline* out) {
                           return (device.next().*kNext)(handle, cache, static_cast<uint32_t>(some.size()),
                                                         some.data(), allocator, out);
                         });
}

// The layer needs the handles, and its drafts end with the call. So it builds at once, as any driver may.
VkResult CreateRayTracingPipelinesKHR(VkDevice handle, VkDeferredOperationKHR operation,
                                      VkPipelineCache cache, uint32_t count,
                                      const VkRayTracingPipelineCreateInfoKHR* infos,
                                      const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  Device& device = Device::Of(handle);
  const VkResult result =
      CreatePipelines(device, std::span(infos, count), allocator, pipelines, [&](auto some, VkPipeline* out) {
        return device.next().CreateRayTracingPipelinesKHR(
            handle, VK_NULL_HANDLE, cache, static_cast<uint32_t>(some.size()), some.data(), allocator, out);
      });
  return result == VK_SUCCESS && operation != VK_NULL_HANDLE ? VK_OPERATION_NOT_DEFERRED_KHR : result;
}

void DestroyPipeline(VkDevice handle, VkPipeline pipeline, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().pipelines.Erase(pipeline);
  device.next().DestroyPipeline(handle, pipeline, allocator);
}

Hooks PipelineHooks() {
  return {
      SHADERLOG_HOOK_AS(CreateComputePipelines,
                        CreateWith<VkComputePipelineCreateInfo, &DeviceFunctions::CreateComputePipelines>),
      SHADERLOG_HOOK_AS(CreateGraphicsPipelines,
                        CreateWith<VkGraphicsPipelineCreateInfo, &DeviceFunctions::CreateGraphicsPipelines>),
      SHADERLOG_HOOK(CreateRayTracingPipelinesKHR), SHADERLOG_HOOK(DestroyPipeline)};
}

}  // namespace

void InstallPipelines(Device& device) {
  device.AddPart<Pipelines>(device.driver());
  for (const Hooks& hooks : {PipelineHooks(), PipelineBinaryHooks(), PipelineLayoutHooks(), RenderPassHooks(),
                             ShaderModuleHooks(), ShaderObjectHooks()})
    device.AddHooks(hooks);
}

}  // namespace shaderlog::agent
