// Where the loader comes in.
#include <vulkan/vk_layer.h>

#include <unordered_map>

#include "agent/layer/device.h"
#include "agent/layer/hook.h"
#include "agent/layer/instance.h"

namespace shaderlog::agent {
namespace {

class HookTable {
 public:
  HookTable(std::initializer_list<Hooks> lists) {
    for (const Hooks& hooks : lists) {
      for (const Hook& hook : hooks) functions_[WithoutSuffix(hook.name)] = hook.function;
    }
  }

  PFN_vkVoidFunction Find(std::string_view name) const {
    const auto found = functions_.find(WithoutSuffix(name));
    return found == functions_.end() ? nullptr : found->second;
  }

 private:
  std::unordered_map<std::string_view, PFN_vkVoidFunction> functions_;
};

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name);
PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name);

// The tables are never destroyed: the program may still call in from its own static destructors.
const HookTable& AlwaysHooked() {
  static const auto* table =
      new HookTable{{SHADERLOG_HOOK(GetInstanceProcAddr), SHADERLOG_HOOK(GetDeviceProcAddr)},
                    InstanceHooks(),
                    DeviceCreationHooks(),
                    DebugUtilsHooks()};
  return *table;
}

const HookTable& HookedForCapture() {
  static const auto* table = new HookTable{
      CommandBufferHooks(), PipelineHooks(),     PipelineBinaryHooks(), PushConstantHooks(), QueueHooks(),
      RenderPassHooks(),    ShaderModuleHooks(), ShaderObjectHooks(),   WaitHooks(),         WorkHooks()};
  return *table;
}

PFN_vkVoidFunction HookFor(const Device& device, std::string_view name) {
  static const auto* for_resources =
      new HookTable{BindingHooks(), BufferHooks(), DescriptorHooks(), TransferHooks()};
  static const auto* for_every_dispatch = new HookTable{InlineSnapshotHooks(), RenderPassEndHooks()};
  static const auto* for_hazards =
      new HookTable{ImageTransferHooks(), RenderPassEndHooks(), SynchronizationHooks()};
  PFN_vkVoidFunction hook = HookedForCapture().Find(name);
  if (hook == nullptr && device.descriptors) hook = for_resources->Find(name);
  if (hook == nullptr && device.snapshots_every_dispatch) hook = for_every_dispatch->Find(name);
  if (hook == nullptr && device.hazards) hook = for_hazards->Find(name);
  return hook;
}

// The loader takes the debug-utils commands from here, and the other device commands from GetDeviceProcAddr.
PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction hook = AlwaysHooked().Find(name);
  if (instance == VK_NULL_HANDLE || std::string_view(name) == "vkCreateInstance") return hook;
  const PFN_vkVoidFunction next = Instance::Of(instance).next.GetInstanceProcAddr(instance, name);
  return next != nullptr && hook != nullptr ? hook : next;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  const DeviceLink& device = DeviceLink::Of(handle);
  const PFN_vkVoidFunction next = device.next.GetDeviceProcAddr(handle, name);
  PFN_vkVoidFunction hook = AlwaysHooked().Find(name);
  if (hook == nullptr && device.captured) hook = HookFor(*device.captured, name);
  return next != nullptr && hook != nullptr ? hook : next;
}

}  // namespace
}  // namespace shaderlog::agent

extern "C" __attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {  // NOLINT: as declared.
  using shaderlog::agent::Boundary;
  constexpr uint32_t kInterfaceVersion = 2;
  if (pVersionStruct->loaderLayerInterfaceVersion < kInterfaceVersion) return VK_ERROR_INITIALIZATION_FAILED;
  pVersionStruct->loaderLayerInterfaceVersion = kInterfaceVersion;
  pVersionStruct->pfnGetInstanceProcAddr =
      Boundary<PFN_vkGetInstanceProcAddr, shaderlog::agent::GetInstanceProcAddr>::Call;
  pVersionStruct->pfnGetDeviceProcAddr =
      Boundary<PFN_vkGetDeviceProcAddr, shaderlog::agent::GetDeviceProcAddr>::Call;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
