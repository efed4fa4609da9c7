// The functions that the layer intercepts. Each file lists its own.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <string_view>
#include <vector>

namespace shaderlog::agent {

// A hook serves every name that differs from its own only in one of these.
constexpr std::array<std::string_view, 3> kAliasSuffixes{"KHR", "EXT", "AMD"};

constexpr std::string_view WithoutSuffix(std::string_view name) {
  for (const std::string_view suffix : kAliasSuffixes) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};
using Hooks = std::vector<Hook>;

// Wraps a hook so that no exception crosses into C. Hooks turn capture off when it fails, so all that reaches
// this far is a lack of memory for the layer's own bookkeeping.
template <typename Pointer, Pointer kFunction>
struct Boundary;

template <typename Result, typename... Args, Result (*kFunction)(Args...)>
struct Boundary<Result (*)(Args...), kFunction> {
  static VKAPI_ATTR Result VKAPI_CALL Call(Args... args) noexcept try {
    return kFunction(args...);
  } catch (...) {
    if constexpr (std::is_same_v<Result, VkResult>) {
      return VK_ERROR_OUT_OF_HOST_MEMORY;
    } else {
      return Result();
    }
  }
};

// A Hook for vk<name>, whose signature the function must have.
#define SHADERLOG_HOOK_AS(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(&Boundary<PFN_vk##name, __VA_ARGS__>::Call) }
#define SHADERLOG_HOOK(name) SHADERLOG_HOOK_AS(name, name)

Hooks InstanceHooks();
Hooks DeviceCreationHooks();
// The rest apply only to devices that are being captured.
Hooks CommandBufferHooks();
Hooks DebugUtilsHooks();
Hooks PipelineHooks();
Hooks PipelineBinaryHooks();
Hooks PushConstantHooks();
Hooks QueueHooks();
Hooks RenderPassHooks();
Hooks ShaderModuleHooks();
Hooks ShaderObjectHooks();
Hooks WaitHooks();
Hooks WorkHooks();
// Only with a Watcher or a HazardChecker.
Hooks BindingHooks();
Hooks BufferHooks();
Hooks DescriptorHooks();
Hooks TransferHooks();
// Only with --watch-every dispatch.
Hooks InlineSnapshotHooks();
// Only with a HazardChecker.
Hooks ImageTransferHooks();
Hooks SynchronizationHooks();
// With either of those.
Hooks RenderPassEndHooks();

}  // namespace shaderlog::agent
