#pragma once

#include <vulkan/vk_layer.h>

#include "agent/layer/dispatch/device_traits.h"
#include "agent/layer/dispatch/functions.h"

namespace shaderlog::agent {

// A device as the layers below this one present it. The layer makes its own Vulkan objects through this.
struct Driver {
  VkDevice device;
  const DeviceFunctions& next;
  DeviceTraits traits;
  // A dispatchable object that the layer makes needs this before any use.
  PFN_vkSetDeviceLoaderData set_loader_data;
};

}  // namespace shaderlog::agent
