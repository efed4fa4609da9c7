#include "agent/layer/pipelines/stage_rewriter.h"

#include <algorithm>
#include <cstring>

#include "agent/layer/dispatch/extensions.h"
#include "agent/layer/pipelines/heap_mappings.h"
#include "lib/base/bytes.h"
#include "lib/spirv/outputs.h"

namespace shaderlog::agent {
namespace {

struct Registered {
  size_t request;
  ShaderSource source;
  ShaderFacts facts;
};

// Older validation layers replace each printf with a call to a function of this name. Newer ones leave the
// printfs in the module.
void WarnIfPrintfsWereTaken(Device& device, std::span<const uint32_t> code) {
  if (AsBytes(code).find("inst_printf_stream_write_") == std::string_view::npos) return;
  device.capture().notices().Add(
      "capture",
      "the validation layer is above shaderlog's, and has taken the printfs out of the shaders; turn its "
      "printf off, or close Vulkan Configurator if that put it there");
}

std::vector<Registered> Register(Device& device, std::span<const StageRequest> requests,
                                 const PushLayout& layout) {
  const DeviceTraits& traits = device.driver().traits;
  std::vector<Registered> shaders;
  for (size_t i = 0; i < requests.size(); ++i) {
    const StageRequest& request = requests[i];
    const std::optional<Stage> stage = StageOf(request.stage);
    if (!stage || !request.module || request.entry == nullptr) continue;
    WarnIfPrintfsWereTaken(device, request.module->code);
    ShaderSource source{request.module->code,
                        request.module->hash,
                        request.entry,
                        *stage,
                        traits.TargetFor(request.stage, layout.bytes()),
                        traits.ObstacleFor(*stage)};
    source.target.multiview = request.multiview;
    source.target.per_sample = request.per_sample && *stage == Stage::kFragment;
    const ShaderFacts facts = device.capture().shaders().Register(source);
    request.module->AddShader(facts.id, device.capture().shaders());
    device.Notify(&PipelineObserver::OnShaderUsed, facts.id, source);
    shaders.push_back({i, source, facts});
  }
  return shaders;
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

ShaderSetNeeds NeedsOf(const Registered& registered, const StageRequest& request) {
  StageShader shader{registered.facts.id, registered.source.stage, registered.facts.outputs};
  for (size_t axis = 0; shader.outputs && axis < 3; ++axis)
    shader.group_size[axis] = Specialized(shader.outputs->group_size[axis], request.specialization);
  return {{std::move(shader)}, registered.facts.logs};
}

void PrepareToLog(Device& device) {
  try {
    device.capture().submit_tracker().PrepareToLog();
  } catch (const Error& error) {
    Fail("{}; try a smaller --buffer-size", error.what());
  }
}

// A shader that reads the tail is normally given a copy of the program's pushes. If that won't do here, this
// returns the extension that is to blame.
std::string_view WhatPinsTail(const DeviceTraits& traits, std::span<const StageRequest> requests,
                              std::span<const Registered> shaders, const PushLayout& layout,
                              Linkage linkage) {
  if (!layout.program_uses_tail()) return {};
  if (traits.generates_unsupported_commands) return VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME;
  const auto maps_tail = [&](const Registered& shader) {
    return MapsPushDataFrom(TailOffset(layout.bytes()), requests[shader.request].chain, shader.source.code);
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

RewrittenStages RewriteStages(Device& device, std::span<const StageRequest> requests,
                              const PushLayout& layout, Linkage linkage) {
  RewrittenStages result{{.push_layout = &layout}, std::vector<std::vector<uint32_t>>(requests.size())};
  std::vector<Registered> shaders;
  std::string_view pinned_by;
  device.Guard([&] {
    shaders = Register(device, requests, layout);
    pinned_by = WhatPinsTail(device.driver().traits, requests, shaders, layout, linkage);
  });
  for (const Registered& shader : shaders) result.needs.Include(NeedsOf(shader, requests[shader.request]));
  result.needs.pins_tail = !pinned_by.empty();

  const bool tail_is_contested =
      layout.program_uses_tail() && (result.needs.logs || linkage == Linkage::kOpen);
  const auto needs_rewriting = [&](const ShaderFacts& facts) {
    return facts.logs || (facts.reads_push_tail && tail_is_contested);
  };
  for (const Registered& shader : shaders)
    result.needs.reads_copied_pushes |= shader.facts.reads_push_tail && needs_rewriting(shader.facts);
  try {
    if (linkage == Linkage::kUnsupported)
      Fail("unsupported commands may bind it; {}", RemedyFor(VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME));
    if (result.needs.pins_tail) {
      Fail(
          "its pipeline may use the last 8 bytes of push constants through {}, and capture needs those; "
          "leave them free, or {}",
          pinned_by, RemedyFor(pinned_by));
    }
    if (result.needs.logs) PrepareToLog(device);
    for (const auto& [request, source, facts] : shaders) {
      if (!needs_rewriting(facts)) continue;
      device.part<Pipelines>().slots.Prepare();
      result.code[request] = *requests[request].module->Rewrite(source, facts);
    }
  } catch (const Error& error) {
    std::ranges::fill(result.code, std::vector<uint32_t>());
    result.needs = GiveUpOn(device, result.needs, error.what());
  }
  return result;
}

ShaderSetNeeds GiveUpOn(Device& device, ShaderSetNeeds needs, std::string_view reason) {
  for (const StageShader& shader : needs.shaders) device.capture().shaders().ReportProblem(shader.id, reason);
  // Unchanged, they read the tail itself, and may yet be bound together with a shader that logs.
  needs.pins_tail |= needs.reads_copied_pushes;
  needs.logs = needs.reads_copied_pushes = false;
  return needs;
}

std::string RefusalBy(VkResult result) {
  return fmt::format(
      "the driver refused the rewritten code (VkResult {}); please report it, with the output of "
      "'shaderlog instrument'",
      static_cast<int>(result));
}

}  // namespace shaderlog::agent
