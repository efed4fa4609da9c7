// The layer's entry point, through which the loader finds its hooks.
#include <vulkan/vk_layer.h>

#include "agent/layer/commands/unsupported_commands.h"
#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/device/device.h"
#include "agent/layer/device_creation.h"
#include "agent/layer/dispatch/hook.h"
#include "agent/layer/dispatch/instance.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name);
PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name);

// The hooks that don't depend on a device being captured.
const HookTable& AlwaysHooked() {
  static const HookTable* const table = [] {
    auto* hooks = new HookTable;  // Outlives the program's static destructors.
    hooks->Add({SHADERLOG_HOOK(GetInstanceProcAddr), SHADERLOG_HOOK(GetDeviceProcAddr)});
    hooks->Add(InstanceHooks());
    hooks->Add(DeviceCreationHooks());
    hooks->Add(DebugUtilsHooks());
    return hooks;
  }();
  return *table;
}

// The loader takes the debug-utils commands from here, and the other device commands from GetDeviceProcAddr.
PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction hook = AlwaysHooked().Find(name);
  if (instance == VK_NULL_HANDLE || std::string_view(name) == "vkCreateInstance") return hook;
  const PFN_vkVoidFunction next = Instance::Of(instance).next.GetInstanceProcAddr(instance, name);
  return next != nullptr && hook != nullptr ? hook : next;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  const DeviceEntry& device = DeviceEntry::Of(handle);
  const PFN_vkVoidFunction next = device.next.GetDeviceProcAddr(handle, name);
  if (next == nullptr) return nullptr;
  if (const PFN_vkVoidFunction hook = AlwaysHooked().Find(name)) return hook;
  if (!device.captured) return next;
  const PFN_vkVoidFunction hook = device.captured->FindHook(name);
  return hook != nullptr ? hook : WrapIfUnsupported(*device.captured, name, next);
}

}  // namespace
}  // namespace shaderlog::agent

extern "C" __attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {  // NOLINT: as declared.
  using shaderlog::agent::Boundary;
  constexpr uint32_t kInterfaceVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  shaderlog::agent::GrowDescriptorTable();  // Before the instance is made, and the driver starts its threads.
  pVersionStruct->loaderLayerInterfaceVersion = kInterfaceVersion;
  pVersionStruct->pfnGetInstanceProcAddr =
      Boundary<PFN_vkGetInstanceProcAddr, shaderlog::agent::GetInstanceProcAddr>::Call;
  pVersionStruct->pfnGetDeviceProcAddr =
      Boundary<PFN_vkGetDeviceProcAddr, shaderlog::agent::GetDeviceProcAddr>::Call;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
