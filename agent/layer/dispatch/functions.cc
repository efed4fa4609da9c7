#include "agent/layer/dispatch/functions.h"

#include <unordered_map>

#include "agent/layer/dispatch/registry.h"
#include "lib/base/error.h"

namespace shaderlog::agent {

InstanceFunctions::InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance)
    : GetInstanceProcAddr(get) {
#define SHADERLOG_FUNCTION(name) name = reinterpret_cast<PFN_vk##name>(get(instance, "vk" #name));
#include "vulkan_tables/instance_functions.inc"
#undef SHADERLOG_FUNCTION
}

DeviceFunctions::DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device) : GetDeviceProcAddr(get) {
  constexpr const char* kNames[] = {
#define SHADERLOG_FUNCTION(name) "vk" #name,
#include "vulkan_tables/device_functions.inc"
#undef SHADERLOG_FUNCTION
  };
  // An extension's name resolves only if it is enabled, while a core name may resolve in a version that the
  // program didn't ask for. So aliases win.
  std::unordered_map<std::string_view, PFN_vkVoidFunction> loaded;
  for (const char* name : kNames) {
    const std::string_view canonical = CanonicalName(name);
    const PFN_vkVoidFunction function = get(device, name);
    if (function != nullptr && (canonical != name || !loaded.contains(canonical)))
      loaded[canonical] = function;
  }
  const auto find = [&](const char* name) { return loaded[CanonicalName(name)]; };
#define SHADERLOG_FUNCTION(name) name = reinterpret_cast<PFN_vk##name>(find("vk" #name));
#include "vulkan_tables/device_functions.inc"
#undef SHADERLOG_FUNCTION
}

void Check(VkResult result, const char* action) {
  if (result < 0) Fail("the driver failed to {} (VkResult {})", action, static_cast<int>(result));
}

}  // namespace shaderlog::agent
