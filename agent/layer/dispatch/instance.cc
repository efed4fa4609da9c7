#include "agent/layer/dispatch/instance.h"

#include <algorithm>
#include <random>
#include <span>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/dispatch/extensions.h"
#include "agent/layer/dispatch/loader_link.h"
#include "lib/config/agent_options.h"
#include "lib/config/launch_report.h"
#include "lib/record/invocation.h"

namespace shaderlog::agent {
namespace {

VkResult CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                        VkInstance* handle) {
  ReportToLaunch(LaunchEvent::kLayerLoaded);
  auto* link = FindLoaderInfo<VkLayerInstanceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  if (link == nullptr) return VK_ERROR_INITIALIZATION_FAILED;
  const PFN_vkGetInstanceProcAddr get = LinkToNextLayer(*link)->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;

  // Subgroup operations need 1.1, and some drivers have device addresses only as part of 1.2. A later version
  // takes nothing away from a program.
  VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
  if (info->pApplicationInfo != nullptr) application = *info->pApplicationInfo;
  const uint32_t api_version = application.apiVersion;
  application.apiVersion = std::max(api_version, VK_API_VERSION_1_2);
  VkInstanceCreateInfo raised = *info;
  raised.pApplicationInfo = &application;

  const auto create = reinterpret_cast<PFN_vkCreateInstance>(get(VK_NULL_HANDLE, "vkCreateInstance"));
  const VkResult result = create(&raised, allocator, handle);
  if (result == VK_SUCCESS) {
    const bool debug_utils =
        std::ranges::count(std::span(info->ppEnabledExtensionNames, info->enabledExtensionCount),
                           std::string_view(VK_EXT_DEBUG_UTILS_EXTENSION_NAME)) != 0;
    Instance::All().Insert(
        DispatchKeyOf(*handle),
        std::make_shared<Instance>(*handle, get, api_version, debug_utils, LayerSettings(*info)));
  }
  return result;
}

void DestroyInstance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (handle != VK_NULL_HANDLE)
    Instance::All().Erase(DispatchKeyOf(handle))->next.DestroyInstance(handle, allocator);
}

// The layer consumes the printfs, so it can offer their extension where the driver doesn't.
VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical_device, const char* layer,
                                            uint32_t* count, VkExtensionProperties* out) {
  if (layer != nullptr && *layer != '\0' && layer != kLayerName) {
    return Instance::Of(physical_device)
        .next.EnumerateDeviceExtensionProperties(physical_device, layer, count, out);
  }
  constexpr VkExtensionProperties kNonSemantic{VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME, 1};
  std::vector<VkExtensionProperties> extensions;
  if (layer == nullptr || *layer == '\0') extensions = OfferedExtensions(physical_device);
  const auto name_of = [](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName);
  };
  if (std::ranges::count(extensions, name_of(kNonSemantic), name_of) == 0) extensions.push_back(kNonSemantic);
  std::vector<std::string> problems;  // They are reported when a device is made.
  const std::vector<std::string> hidden = AgentOptions::FromEnvironment(problems).hidden_extensions;
  std::erase_if(extensions,
                [&](const auto& extension) { return IsHiddenExtension(name_of(extension), hidden); });

  const auto total = static_cast<uint32_t>(extensions.size());
  *count = out == nullptr ? total : std::min(*count, total);
  if (out != nullptr) std::copy_n(extensions.begin(), *count, out);
  return *count == total ? VK_SUCCESS : VK_INCOMPLETE;
}

// Shader binaries are refused, and a program may take that for an error if they have the device's UUID. So
// each process poses as a driver of its own.
void GetPhysicalDeviceProperties2(VkPhysicalDevice physical_device, VkPhysicalDeviceProperties2* properties) {
  Instance::Of(physical_device).next.GetPhysicalDeviceProperties2(physical_device, properties);
  using Objects = VkPhysicalDeviceShaderObjectPropertiesEXT;
  if (const auto* objects =
          FindInChain<Objects>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT))
    SaltForThisProcess(const_cast<Objects*>(objects)->shaderBinaryUUID);
}

}  // namespace

ObjectMap<DispatchKey, Instance>& Instance::All() {
  static auto* instances =
      new ObjectMap<DispatchKey, Instance>;  // Outlives the program's static destructors.
  return *instances;
}

std::vector<VkExtensionProperties> OfferedExtensions(VkPhysicalDevice physical_device) {
  const auto enumerate = Instance::Of(physical_device).next.EnumerateDeviceExtensionProperties;
  uint32_t count = 0;
  Check(enumerate(physical_device, nullptr, &count, nullptr), "list its extensions");
  std::vector<VkExtensionProperties> extensions(count);
  Check(enumerate(physical_device, nullptr, &count, extensions.data()), "list its extensions");
  extensions.resize(count);
  return extensions;
}

void SaltForThisProcess(std::span<uint8_t> identifier) {
  static const uint64_t salt = PairKey(std::random_device()(), std::random_device()());
  for (size_t i = 0; i < identifier.size(); ++i) identifier[i] ^= static_cast<uint8_t>(salt >> i % 8 * 8);
}

Hooks InstanceHooks() {
  return {SHADERLOG_HOOK(CreateInstance), SHADERLOG_HOOK(DestroyInstance),
          SHADERLOG_HOOK(EnumerateDeviceExtensionProperties), SHADERLOG_HOOK(GetPhysicalDeviceProperties2)};
}

}  // namespace shaderlog::agent
