#include "agent/layer/pipelines/stage_rewriter.h"

#include <algorithm>
#include <cstring>

#include "agent/layer/device/task_thread.h"
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/dispatch/extensions.h"
#include "agent/layer/pipelines/heap_mappings.h"
#include "lib/base/bytes.h"
#include "lib/spirv/outputs.h"

namespace shaderlog::agent {
namespace {

// Older validation layers replace each printf with a call to a function of this name. Newer ones leave the
// printfs in the module.
void WarnIfPrintfsWereTaken(Device& device, std::span<const uint32_t> code) {
  if (AsBytes(code).find("inst_printf_stream_write_") == std::string_view::npos) return;
  device.capture().notices().Add(
      "capture",
      "the validation layer is above shaderlog's, and has taken the printfs out of the shaders; turn its "
      "printf off, or close Vulkan Configurator if that put it there");
}

uint32_t Specialized(spirv::GroupLength length, const VkSpecializationInfo* info) {
  if (info == nullptr) return length.value;
  for (const VkSpecializationMapEntry& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    if (entry.constantID == length.specialization_id && entry.size == sizeof length.value) {
      std::memcpy(&length.value, static_cast<const char*>(info->pData) + entry.offset, entry.size);
    }
  }
  return length.value;
}

// A stage's choice takes the place of its pipeline's, and either overrides the device's features.
void ApplyPipelineRobustness(const StageRequest& request, spirv::Robustness& robustness) {
  const auto find_in = [](const void* chain) {
    return FindInChain<VkPipelineRobustnessCreateInfoEXT>(
        chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT);
  };
  const auto* chosen = find_in(request.chain);
  if (chosen == nullptr) chosen = find_in(request.pipeline_chain);
  if (chosen == nullptr) return;
  for (const auto& [behavior, is_robust] : {std::pair(chosen->storageBuffers, &robustness.storage_buffers),
                                            std::pair(chosen->uniformBuffers, &robustness.uniform_buffers)}) {
    if (behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT)
      *is_robust = behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  }
  if (chosen->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT_EXT)
    robustness.images = chosen->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED_EXT;
}

std::vector<RegisteredShader> RegisterShaders(Device& device, std::span<const StageRequest> requests,
                                              const PushLayout& layout) {
  const DeviceTraits& traits = device.driver().traits;
  std::vector<RegisteredShader> shaders;
  for (size_t i = 0; i < requests.size(); ++i) {
    const StageRequest& request = requests[i];
    const std::optional<Stage> stage = StageOf(request.stage);
    if (!stage || !request.module || request.entry == nullptr) continue;
    WarnIfPrintfsWereTaken(device, request.module->code);
    RegisteredShader shader{i,
                            request.module,
                            request.entry,
                            *stage,
                            traits.TargetFor(request.stage, layout.bytes()),
                            traits.ObstacleFor(*stage)};
    shader.target.multiview = request.multiview;
    shader.target.per_sample = request.per_sample && *stage == Stage::kFragment;
    shader.target.primitive_id = request.primitive_id && *stage == Stage::kFragment;
    ApplyPipelineRobustness(request, shader.target.robustness);
    shader.facts = device.capture().shaders().Register(shader.source());
    for (size_t axis = 0; shader.facts.outputs && axis < 3; ++axis)
      shader.group_size[axis] = Specialized(shader.facts.outputs->group_size[axis], request.specialization);
    request.module->AddShader(shader.facts.id, device.capture().shaders());
    device.Notify(&PipelineObserver::OnShaderUsed, shader.facts.id, shader.source());
    shaders.push_back(std::move(shader));
  }
  return shaders;
}

bool NeedsRewriting(const ShaderFacts& facts, const RegisteredStages& stages, bool any_logs) {
  const bool tail_is_contested =
      stages.layout->program_uses_tail() && (any_logs || stages.linkage == Linkage::kOpen);
  return facts.logs || (facts.reads_push_tail && tail_is_contested);
}

ShaderSetNeeds NeedsOf(const RegisteredStages& stages) {
  ShaderSetNeeds needs{.pins_tail = !stages.tail_pinned_by.empty(), .push_layout = stages.layout};
  for (const RegisteredShader& shader : stages.shaders) {
    const ShaderFacts& facts = shader.facts;
    needs.Include({{{facts.id, shader.stage, facts.outputs, shader.group_size}},
                   facts.logs,
                   facts.has_printfs,
                   facts.probes});
  }
  for (const RegisteredShader& shader : stages.shaders)
    needs.reads_copied_pushes |=
        shader.facts.reads_push_tail && NeedsRewriting(shader.facts, stages, needs.logs);
  return needs;
}

// A GPU's driver takes long to pin log memory, so that goes on while the shader is compiled. The first submit
// that logs waits for it, or allocates it if that hasn't been done.
void PrepareToLog(Device& device) {
  SubmitTracker& tracker = device.capture().submit_tracker();
  if (device.driver().traits.is_cpu) return tracker.PrepareToLog();
  device.part<TaskThread>().TryPost([&tracker] { tracker.PrepareToLog(); });
}

// A shader that reads the tail is normally given a copy of the program's pushes. If that won't do here, this
// returns the extension that is to blame.
std::string_view WhatPinsTail(const DeviceTraits& traits, std::span<const StageRequest> requests,
                              std::span<const RegisteredShader> shaders, const PushLayout& layout,
                              Linkage linkage) {
  if (!layout.program_uses_tail()) return {};
  if (traits.generates_unsupported_commands) return VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME;
  const auto maps_tail = [&](const RegisteredShader& shader) {
    return MapsPushDataFrom(TailOffset(layout.bytes()), requests[shader.request].chain, shader.module->code);
  };
  if (layout.is_push_data() && std::ranges::any_of(shaders, maps_tail))
    return VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME;
  // The copy would lack what the GPU pushes. Ranges that reach the tail tell of a reader that may yet join.
  const bool has_reader =
      std::ranges::any_of(shaders, [](const auto& shader) { return shader.facts.reads_push_tail; }) ||
      (linkage != Linkage::kComplete && !layout.is_push_data());
  return traits.generates_commands && has_reader ? VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME : "";
}

}  // namespace

RegisteredStages RegisterStages(Device& device, std::span<const StageRequest> requests,
                                const PushLayout& layout, Linkage linkage) {
  RegisteredStages stages{.requests = requests.size(), .layout = &layout, .linkage = linkage};
  device.Guard([&] {
    stages.shaders = RegisterShaders(device, requests, layout);
    stages.tail_pinned_by = WhatPinsTail(device.driver().traits, requests, stages.shaders, layout, linkage);
  });
  return stages;
}

RewrittenStages RewriteStages(Device& device, const RegisteredStages& stages) {
  RewrittenStages result{NeedsOf(stages), std::vector<std::vector<uint32_t>>(stages.requests)};
  if (stages.linkage == Linkage::kUnsupported)
    Fail("unsupported commands may bind it; {}", RemedyFor(VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME));
  if (result.needs.pins_tail) {
    Fail(
        "its pipeline may use the last 8 bytes of push constants through {}, and capture needs those; "
        "leave them free, or {}",
        stages.tail_pinned_by, RemedyFor(stages.tail_pinned_by));
  }
  if (result.needs.logs) PrepareToLog(device);
  for (const RegisteredShader& shader : stages.shaders) {
    if (!NeedsRewriting(shader.facts, stages, result.needs.logs)) continue;
    device.part<Pipelines>().slots.Prepare();
    result.code[shader.request] = *shader.module->Rewrite(shader.source(), shader.facts);
  }
  return result;
}

RewrittenStages RewriteOrGiveUp(Device& device, const RegisteredStages& stages) try {
  return RewriteStages(device, stages);
} catch (const Error& error) {
  return {GiveUpOn(device, NeedsOf(stages), error.what()),
          std::vector<std::vector<uint32_t>>(stages.requests)};
}

ShaderSetNeeds GiveUpOn(Device& device, ShaderSetNeeds needs, std::string_view reason) {
  for (const StageShader& shader : needs.shaders) device.capture().shaders().ReportProblem(shader.id, reason);
  // Unchanged, they read the tail itself, and may yet be bound together with a shader that logs.
  needs.pins_tail |= needs.reads_copied_pushes;
  needs.logs = needs.has_printfs = needs.reads_copied_pushes = false;
  needs.probes = {};
  return needs;
}

std::string RefusalBy(VkResult result) {
  return fmt::format(
      "the driver refused the rewritten code (VkResult {}); please report it, with the output of "
      "'shaderlog instrument'",
      static_cast<int>(result));
}

}  // namespace shaderlog::agent
