#include "agent/layer/dispatch/functions.h"

#include <string>

#include "agent/layer/dispatch/hook.h"
#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

// An extension's name resolves only if it is enabled, while a core name may resolve in a version that the
// program didn't ask for. So extensions go first.
PFN_vkVoidFunction Load(PFN_vkGetDeviceProcAddr get, VkDevice device, std::string_view name) {
  const std::string core_name(WithoutSuffix(name));
  for (const std::string_view suffix : kAliasSuffixes) {
    if (const auto function = get(device, (core_name + std::string(suffix)).c_str())) return function;
  }
  return get(device, core_name.c_str());
}

}  // namespace

InstanceFunctions::InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance)
    : GetInstanceProcAddr(get) {
#define SHADERLOG_LOAD(name) name = reinterpret_cast<PFN_vk##name>(get(instance, "vk" #name));
  SHADERLOG_INSTANCE_FUNCTIONS(SHADERLOG_LOAD)
#undef SHADERLOG_LOAD
}

DeviceFunctions::DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device) : GetDeviceProcAddr(get) {
#define SHADERLOG_LOAD(name) name = reinterpret_cast<PFN_vk##name>(Load(get, device, "vk" #name));
  SHADERLOG_DEVICE_FUNCTIONS(SHADERLOG_LOAD)
#undef SHADERLOG_LOAD
}

void Check(VkResult result, const char* action) {
  if (result < 0) Fail("the driver failed to {} (VkResult {})", action, static_cast<int>(result));
}

}  // namespace shaderlog::agent
