#pragma once

#include <vulkan/vk_layer.h>

#include "agent/layer/device_traits.h"
#include "agent/layer/functions.h"

namespace shaderlog::agent {

// A device as the layers below present it: all that the layer's own Vulkan objects need.
struct Driver {
  VkDevice device;
  const DeviceFunctions& next;
  DeviceTraits traits;
  // A dispatchable object that the layer makes needs this before any use.
  PFN_vkSetDeviceLoaderData set_loader_data;
};

}  // namespace shaderlog::agent
