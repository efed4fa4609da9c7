// The next layer's functions: a member for each command in the registry, which is null if it isn't available.
#pragma once

#include <vulkan/vulkan_core.h>

namespace shaderlog::agent {

#define SHADERLOG_FUNCTION(name) PFN_vk##name name = nullptr;

struct InstanceFunctions {
  InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance);

  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
#include "vulkan_tables/instance_functions.inc"
};

// A function that was promoted from an extension is found under either name.
struct DeviceFunctions {
  DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device);

  PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
#include "vulkan_tables/device_functions.inc"
};

#undef SHADERLOG_FUNCTION

// Throws an Error that says "the driver failed to <action>" unless `result` is a success.
void Check(VkResult result, const char* action);

}  // namespace shaderlog::agent
