// A hook is the function that the layer puts in place of a Vulkan command.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/base/error.h"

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

// Finds a hook by any of its command's names.
class HookTable {
 public:
  // A command has at most one hook. If two parts of the layer need it, one must observe the other.
  void Add(const Hooks& hooks) {
    for (const Hook& hook : hooks) {
      if (Find(hook.name) != nullptr) Fail("two parts of the layer hook {}", hook.name);
      functions_[WithoutSuffix(hook.name)] = hook.function;
    }
  }

  // Null if the command isn't hooked.
  PFN_vkVoidFunction Find(std::string_view name) const {
    const auto found = functions_.find(WithoutSuffix(name));
    return found == functions_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string_view, PFN_vkVoidFunction> functions_;
};

}  // namespace shaderlog::agent
