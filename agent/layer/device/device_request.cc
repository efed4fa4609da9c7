#include "agent/layer/device/device_request.h"

#include <algorithm>

#include "agent/layer/dispatch/extensions.h"
#include "agent/layer/dispatch/instance.h"
#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

constexpr uint32_t MinorVersion(uint32_t version) { return VK_API_VERSION_MINOR(version); }

VkPhysicalDeviceProperties PropertiesOf(VkPhysicalDevice physical_device) {
  VkPhysicalDeviceProperties properties;
  Instance::Of(physical_device).next.GetPhysicalDeviceProperties(physical_device, &properties);
  return properties;
}

template <typename Properties>
Properties MorePropertiesOf(VkPhysicalDevice physical_device, VkStructureType type) {
  Properties more{type};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &more};
  Instance::Of(physical_device).next.GetPhysicalDeviceProperties2(physical_device, &properties);
  return more;
}

bool Offers(std::span<const VkExtensionProperties> offered, std::string_view name) {
  return std::ranges::any_of(offered, [&](const auto& extension) { return extension.extensionName == name; });
}

}  // namespace

DeviceRequest::DeviceRequest(VkPhysicalDevice physical_device, const VkDeviceCreateInfo& original)
    : physical_device_(physical_device),
      offered_(OfferedExtensions(physical_device)),
      info_(original),
      chain_(info_.pNext),
      extensions_(original.ppEnabledExtensionNames,
                  original.ppEnabledExtensionNames + original.enabledExtensionCount) {
  const uint32_t device_version = PropertiesOf(physical_device).apiVersion;
  if (device_version < VK_API_VERSION_1_1) Fail("the driver has only Vulkan 1.0; update it");
  RefuseWhatWouldBreak(std::min(device_version, Instance::Of(physical_device).api_version));
  ReadLimits();
  EnableCoreFeatures();
  ReadProgramsChoices();
  ReadRobustness();
  EnableDeviceAddresses();
  EnableDeviceScope();
  traits_.imports_host_memory = Enable(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  Enable(VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME);  // Rewritten shaders keep their debug information.
  info_.enabledExtensionCount = static_cast<uint32_t>(extensions_.size());
  info_.ppEnabledExtensionNames = extensions_.data();
}

void DeviceRequest::RefuseWhatWouldBreak(uint32_t api_version) const {
  if (MinorVersion(api_version) > MinorVersion(VK_HEADER_VERSION_COMPLETE)) {
    Fail(
        "the program uses Vulkan 1.{}, which is newer than the Vulkan headers of this build; rebuild "
        "shaderlog with newer ones",
        MinorVersion(api_version));
  }
  // A command buffer could run a rewritten pipeline that it never bound, and so give it no slot.
  if (Requests(&VkPhysicalDeviceCommandBufferInheritanceFeaturesNV::commandBufferInheritance,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COMMAND_BUFFER_INHERITANCE_FEATURES_NV)) {
    Fail("the program's command buffers may inherit their pipelines; {}",
         RemedyFor(VK_NV_COMMAND_BUFFER_INHERITANCE_EXTENSION_NAME));
  }
  // Any layout could become that of a data graph, which must have no push constants (VUID 09767).
  if (Requests(&VkPhysicalDeviceDataGraphFeaturesARM::dataGraph,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DATA_GRAPH_FEATURES_ARM)) {
    Fail("the program's data graphs rule out the push constants that capture needs; {}",
         RemedyFor(VK_ARM_DATA_GRAPH_EXTENSION_NAME));
  }
  for (const VkDeviceQueueCreateInfo& queue :
       std::span(info_.pQueueCreateInfos, info_.queueCreateInfoCount)) {
    if ((queue.flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT) != 0) {
      Fail("the program has a protected queue, whose shaders can't write anything that the host may read");
    }
  }
  const auto* group = FindInChain<VkDeviceGroupDeviceCreateInfo>(
      info_.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
  if (group != nullptr && group->physicalDeviceCount > 1)
    Fail("the device spans several GPUs; run it on one");
}

void DeviceRequest::ReadLimits() {
  VkPhysicalDeviceProperties2 general{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  Instance::Of(physical_device_).next.GetPhysicalDeviceProperties2(physical_device_, &general);
  traits_.is_cpu = general.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  // Lavapipe 22, which gives 0.0.1 as its version, ends an invocation's loops after 65,535 rounds in all,
  // and tests every access against its buffer's range. Lavapipe 26 does neither.
  if (general.properties.vendorID == VK_VENDOR_ID_MESA && traits_.is_cpu) {
    const uint32_t version = general.properties.driverVersion;
    if (version == 1) traits_.driver_rounds = 65'000;
    traits_.confines_buffers = version == 1;
    traits_.is_lavapipe = version == 1 || VK_API_VERSION_MAJOR(version) >= 26;
  }
  // For such a size, SwiftShader traps if it is a buffer's, and gives the first lane's if it is an image's.
  traits_.non_uniform_sizes = general.properties.vendorID != 0x1AE0 || general.properties.deviceID != 0xC0DE;
  traits_.fragment_input_components = general.properties.limits.maxFragmentInputComponents;
  traits_.workgroup_memory_bytes = general.properties.limits.maxComputeSharedMemorySize;
  traits_.push_constant_bytes = general.properties.limits.maxPushConstantsSize;
  Instance::Of(physical_device_).next.GetPhysicalDeviceMemoryProperties(physical_device_, &traits_.memory);
  const auto subgroups = MorePropertiesOf<VkPhysicalDeviceSubgroupProperties>(
      physical_device_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  constexpr VkSubgroupFeatureFlags kNeeded =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
  if ((subgroups.supportedOperations & kNeeded) == kNeeded)
    traits_.subgroup_stages = subgroups.supportedStages;
  // SwiftShader fills out a vertex subgroup with lanes that vote but can't store, and offers no way to tell
  // them.
  constexpr uint32_t kSwiftShaderVendor = 0x1AE0;
  if (PropertiesOf(physical_device_).vendorID == kSwiftShaderVendor) {
    traits_.subgroup_stages &= ~VK_SHADER_STAGE_VERTEX_BIT;
  }
}

void DeviceRequest::EnableCoreFeatures() {
  VkPhysicalDeviceFeatures* features = &features_;
  if (auto* chained = chain_.Edit<VkPhysicalDeviceFeatures2>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2)) {
    features = &chained->features;
  } else {
    if (info_.pEnabledFeatures != nullptr) features_ = *info_.pEnabledFeatures;
    info_.pEnabledFeatures = &features_;
  }
  VkPhysicalDeviceFeatures2 supported{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  Instance::Of(physical_device_).next.GetPhysicalDeviceFeatures2(physical_device_, &supported);
  features->vertexPipelineStoresAndAtomics = supported.features.vertexPipelineStoresAndAtomics;
  features->fragmentStoresAndAtomics = supported.features.fragmentStoresAndAtomics;
  traits_.vertex_stores = features->vertexPipelineStoresAndAtomics != VK_FALSE;
  traits_.fragment_stores = features->fragmentStoresAndAtomics != VK_FALSE;
  traits_.sample_shading = features->sampleRateShading != VK_FALSE;
  // With shader objects, the feature would oblige the program to bind the geometry stage (VUID 08687).
  if (!IsEnabled(VK_EXT_SHADER_OBJECT_EXTENSION_NAME))
    features->geometryShader |= supported.features.geometryShader;
  traits_.geometry_shaders = features->geometryShader != VK_FALSE;
}

void DeviceRequest::ReadProgramsChoices() {
  traits_.presents = IsEnabled(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  traits_.stages = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT;
  if (IsEnabled(VK_EXT_MESH_SHADER_EXTENSION_NAME) || IsEnabled(VK_NV_MESH_SHADER_EXTENSION_NAME)) {
    traits_.stages |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  }
  if (IsEnabled(VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME)) {
    traits_.stages |= VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR |
                      VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
                      VK_SHADER_STAGE_MISS_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;
  }
  traits_.multiview = Requests(&VkPhysicalDeviceVulkan11Features::multiview,
                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES) ||
                      Requests(&VkPhysicalDeviceMultiviewFeatures::multiview,
                               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES);
  traits_.signed_remainders = Requests(&VkPhysicalDeviceMaintenance8FeaturesKHR::maintenance8,
                                       VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_8_FEATURES_KHR);
  traits_.generates_commands = IsEnabled(VK_EXT_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME);
  traits_.generates_unsupported_commands = IsEnabled(VK_NV_DEVICE_GENERATED_COMMANDS_EXTENSION_NAME);
  traits_.has_inline_layouts = IsEnabled(VK_NV_PER_STAGE_DESCRIPTOR_SET_EXTENSION_NAME);
  traits_.has_independent_shaders = Requests(&VkPhysicalDeviceMaintenance11FeaturesKHR::maintenance11,
                                             VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_11_FEATURES_KHR);
  if (IsEnabled(VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME)) {
    const auto heaps = MorePropertiesOf<VkPhysicalDeviceDescriptorHeapPropertiesEXT>(
        physical_device_, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT);
    traits_.push_data_bytes = static_cast<uint32_t>(heaps.maxPushDataSize);
  }
}

void DeviceRequest::ReadRobustness() {
  using Second = VkPhysicalDeviceRobustness2FeaturesEXT;
  constexpr auto kSecond = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT;
  const auto* chained =
      FindInChain<VkPhysicalDeviceFeatures2>(info_.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const bool buffers = (chained != nullptr ? chained->features : features_).robustBufferAccess != VK_FALSE;
  traits_.robust_buffer_access2 = Requests(&Second::robustBufferAccess2, kSecond);
  traits_.robustness = {
      .storage_buffers = buffers,
      .uniform_buffers = buffers,
      .images = Requests(&Second::robustImageAccess2, kSecond) ||
                Requests(&VkPhysicalDeviceImageRobustnessFeatures::robustImageAccess,
                         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES) ||
                Requests(&VkPhysicalDeviceVulkan13Features::robustImageAccess,
                         VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
      .cooperative_matrices =
          Requests(&VkPhysicalDeviceCooperativeMatrixFeaturesKHR::cooperativeMatrixRobustBufferAccess,
                   VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR) ||
          Requests(&VkPhysicalDeviceCooperativeMatrixFeaturesNV::cooperativeMatrixRobustBufferAccess,
                   VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV),
      .null_descriptors = Requests(&Second::nullDescriptor, kSecond)};
}

// A feature's own struct may not stand beside the struct of the version that took it in.
void DeviceRequest::EnableDeviceAddresses() {
  using Features = VkPhysicalDeviceBufferDeviceAddressFeatures;
  constexpr auto kType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES;
  if (IsEnabled(VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)) {
    Fail(
        "the program enables VK_EXT_buffer_device_address, which excludes the KHR extension that capture "
        "needs; {}",
        RemedyFor(VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME));
  }
  const bool is_core = PropertiesOf(physical_device_).apiVersion >= VK_API_VERSION_1_2;
  if (!(is_core || Enable(VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)) ||
      !Supported<Features>(kType).bufferDeviceAddress) {
    Fail("the driver has no buffer device addresses; update it, or run on lavapipe");
  }
  if (auto* core = chain_.Edit<VkPhysicalDeviceVulkan12Features>(
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)) {
    core->bufferDeviceAddress = VK_TRUE;
  } else {
    chain_.EditOrAdd<Features>(kType).bufferDeviceAddress = VK_TRUE;
  }
}

// Once a program enables the Vulkan memory model, device scope needs a feature of its own.
void DeviceRequest::EnableDeviceScope() {
  using Features = VkPhysicalDeviceVulkanMemoryModelFeatures;
  constexpr auto kType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES;
  const auto enable_in = [&](auto* features) {
    if (features == nullptr || !features->vulkanMemoryModel) return;
    features->vulkanMemoryModelDeviceScope = Supported<Features>(kType).vulkanMemoryModelDeviceScope;
    traits_.device_scope = features->vulkanMemoryModelDeviceScope != VK_FALSE;
  };
  enable_in(
      chain_.Edit<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES));
  enable_in(chain_.Edit<Features>(kType));
}

bool DeviceRequest::IsEnabled(std::string_view extension) const {
  return std::ranges::any_of(extensions_, [&](const char* enabled) { return enabled == extension; });
}

bool DeviceRequest::Enable(const char* extension) {
  if (!IsEnabled(extension) && Offers(offered_, extension)) extensions_.push_back(extension);
  return IsEnabled(extension);
}

template <typename Features>
bool DeviceRequest::Requests(VkBool32 Features::*feature, VkStructureType type) const {
  const auto* features = FindInChain<Features>(info_.pNext, type);
  return features != nullptr && features->*feature != VK_FALSE;
}

template <typename Features>
Features DeviceRequest::Supported(VkStructureType type) const {
  Features features{type};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features};
  Instance::Of(physical_device_).next.GetPhysicalDeviceFeatures2(physical_device_, &all);
  return features;
}

std::string DeviceName(VkPhysicalDevice physical_device) { return PropertiesOf(physical_device).deviceName; }

std::string DriverName(VkPhysicalDevice physical_device) {
  const VkPhysicalDeviceProperties properties = PropertiesOf(physical_device);
  if (properties.apiVersion < VK_API_VERSION_1_1 ||
      !Offers(OfferedExtensions(physical_device), VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME)) {
    return fmt::format("version {:#x}", properties.driverVersion);
  }
  const auto driver = MorePropertiesOf<VkPhysicalDeviceDriverProperties>(
      physical_device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
  return std::string(Trim(fmt::format("{} {}", driver.driverName, driver.driverInfo)));
}

}  // namespace shaderlog::agent
