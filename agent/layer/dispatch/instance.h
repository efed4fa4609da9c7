#pragma once

#include <memory>
#include <span>

#include "agent/layer/dispatch/functions.h"
#include "agent/layer/dispatch/hook.h"
#include "agent/layer/dispatch/layer_settings.h"
#include "agent/layer/dispatch/object_map.h"

namespace shaderlog::agent {

// The layer's state for one VkInstance.
struct Instance {
  // For an instance or one of its physical devices.
  template <typename Dispatchable>
  static Instance& Of(Dispatchable handle) {
    return *All().Find(DispatchKeyOf(handle));
  }
  static ObjectMap<DispatchKey, Instance>& All();

  Instance(VkInstance instance, PFN_vkGetInstanceProcAddr get, uint32_t program_api_version, bool debug_utils,
           LayerSettings settings)
      : handle(instance),
        next(get, instance),
        api_version(program_api_version),
        names_objects(debug_utils),
        layer_settings(std::move(settings)) {}

  const VkInstance handle;
  const InstanceFunctions next;
  const uint32_t api_version;  // As the program asked. The layers below get at least 1.2.
  const bool names_objects;    // It has VK_EXT_debug_utils.
  const LayerSettings layer_settings;
  ObjectMap<VkDebugReportCallbackEXT, const VkDebugReportCallbackCreateInfoEXT> report_callbacks;
  ObjectMap<VkDebugUtilsMessengerEXT, const VkDebugUtilsMessengerCreateInfoEXT> messengers;
};

// The extensions that a physical device offers below this layer.
std::vector<VkExtensionProperties> OfferedExtensions(VkPhysicalDevice physical_device);

// Changes an identifier of compiled shaders, so that no other process's match it.
void SaltForThisProcess(std::span<uint8_t> identifier);

Hooks InstanceHooks();

}  // namespace shaderlog::agent
