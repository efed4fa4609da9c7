// A hook is the function that the layer puts in place of a Vulkan command.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "agent/layer/dispatch/registry.h"
#include "lib/base/error.h"

namespace shaderlog::agent {

struct Hook {
  std::string_view name;
  PFN_vkVoidFunction function;
};
using Hooks = std::vector<Hook>;

// What happens when a hook that returns nothing has thrown, by its first argument. For a command buffer,
// vkEndCommandBuffer fails, which is how Vulkan tells a program that a command may be missing. For a device
// or a queue, capture ends with a notice, since the layer's state may be out of step.
void OnHookFailed(VkCommandBuffer commands) noexcept;
void OnHookFailed(VkDevice device) noexcept;
void OnHookFailed(VkQueue queue) noexcept;
inline void OnHookFailed(const void* /*instance_or_physical_device*/) noexcept {}

// Wraps a hook so that no exception crosses into C. Hooks turn capture off when it fails, so all that reaches
// this far is a lack of memory for something that the program's call can't go on without. The program is told
// so. A hook that has no way to tell it must therefore throw nothing before it has passed the call on.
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
      OnHookFailed(std::get<0>(std::tie(args...)));
      return Result();
    }
  }
};

// A Hook for vk<name>, whose signature the function must have.
#define SHADERLOG_HOOK_AS(name, ...) \
  Hook { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(&Boundary<PFN_vk##name, __VA_ARGS__>::Call) }
#define SHADERLOG_HOOK(name) SHADERLOG_HOOK_AS(name, name)

// Finds a hook by any of its command's names.
class HookTable {
 public:
  // A command has at most one hook. If two parts of the layer need it, one must observe the other.
  void Add(const Hooks& hooks) {
    for (const Hook& hook : hooks) {
      if (Find(hook.name) != nullptr) Fail("two parts of the layer hook {}", hook.name);
      functions_[CanonicalName(hook.name)] = hook.function;
    }
  }

  // Returns the hook that the command had, or null.
  PFN_vkVoidFunction Replace(const Hook& hook) {
    return std::exchange(functions_[CanonicalName(hook.name)], hook.function);
  }

  // Null if the command isn't hooked.
  PFN_vkVoidFunction Find(std::string_view name) const {
    const auto found = functions_.find(CanonicalName(name));
    return found == functions_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string_view, PFN_vkVoidFunction> functions_;
};

}  // namespace shaderlog::agent
