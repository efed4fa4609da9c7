// A layer that plays a driver with one fault, named in the variable FAULT. Tests put it below shaderlog's.
// It serves one instance and one device at a time.
//
//   device-lost=N     Submit N of work, from 0, runs, and then the device is lost.
//   no-import         Host memory can't be imported.
//   no-large-memory   Allocations of 64 MiB and more fail.
//   few-allocations   Allocations fail after the first 32.
//   no-addresses      There are no buffer device addresses.
//   no-vertex-stores  There is no vertexPipelineStoresAndAtomics.
//   no-subgroups      No stage has subgroup operations.
//   stray-lanes       Two ballots never compare equal, as if a subgroup's lanes never reconverged.
//   picky-compiler    Compute pipelines fail if their module uses device addresses.
//   slow-compiler=F   Such pipelines take until the file F exists. The file F.waiting says that one does.
//   discrete          The device claims to be a discrete GPU.
//   gpu-FAULT         Both discrete and no-import, or no-large-memory.
//   lingering-submit  As discrete, and a submit that only signals returns only once a fence is made.
//   few-fences        Making a device's 17th fence aborts the program.
//   future            The device has vkCmdDispatchFutureEXT, which no header knows.
//   inline-layouts    The device has VK_NV_per_stage_descriptor_set's layouts, which commands describe.
//   exit-handler      Making a device registers an exit handler, which ends the process if the device still
//                     exists.
#include <fcntl.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/layer/dispatch/loader_link.h"

namespace {

using shaderlog::agent::FindInChain;
using shaderlog::agent::FindLoaderInfo;

constexpr VkExtensionProperties kInlineLayouts{VK_NV_PER_STAGE_DESCRIPTOR_SET_EXTENSION_NAME, 1};

VkInstance the_instance;
PFN_vkGetInstanceProcAddr next_instance_proc;
PFN_vkGetDeviceProcAddr next_device_proc;
PFN_vkEnumerateDeviceExtensionProperties next_extensions;
PFN_vkGetPhysicalDeviceFeatures2 next_features;
PFN_vkGetPhysicalDeviceProperties2 next_properties;
std::atomic<int> work_submits = 0;
std::atomic<bool> is_lost = false;
std::atomic<int> fences_made = 0;
bool has_device = false;
std::mutex modules_mutex;
std::map<VkShaderModule, bool> uses_addresses;  // A handle may come back for another module.
VkDevice the_device;
std::vector<VkPipelineLayout> inline_layouts;

// Looked up ahead of time: a look-up takes the loader's lock, which is held while a device is destroyed.
std::map<std::string_view, PFN_vkVoidFunction> next_functions;
#define NEXT(name) reinterpret_cast<PFN_##name>(next_functions.at(#name))

std::string_view Fault() {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr ? fault : "";
}

VkResult CreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                        VkInstance* instance) {
  auto* link = FindLoaderInfo<VkLayerInstanceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  next_instance_proc = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      next_instance_proc(nullptr, "vkCreateInstance"))(info, allocator, instance);
  if (result != VK_SUCCESS) return result;
  the_instance = *instance;
  next_extensions = reinterpret_cast<decltype(next_extensions)>(
      next_instance_proc(*instance, "vkEnumerateDeviceExtensionProperties"));
  next_features = reinterpret_cast<decltype(next_features)>(
      next_instance_proc(*instance, "vkGetPhysicalDeviceFeatures2"));
  next_properties = reinterpret_cast<decltype(next_properties)>(
      next_instance_proc(*instance, "vkGetPhysicalDeviceProperties2"));
  return result;
}

VkResult CreateDevice(VkPhysicalDevice physical_device, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks* allocator, VkDevice* device) {
  auto* link = FindLoaderInfo<VkLayerDeviceCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LAYER_LINK_INFO);
  next_device_proc = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  const auto create =
      reinterpret_cast<PFN_vkCreateDevice>(next_instance_proc(the_instance, "vkCreateDevice"));
  std::vector extensions(info->ppEnabledExtensionNames,
                         info->ppEnabledExtensionNames + info->enabledExtensionCount);
  std::erase(extensions, std::string_view(kInlineLayouts.extensionName));
  VkDeviceCreateInfo real = *info;
  real.enabledExtensionCount = static_cast<uint32_t>(extensions.size());
  real.ppEnabledExtensionNames = extensions.data();
  const VkResult result = create(physical_device, &real, allocator, device);
  if (result != VK_SUCCESS) return result;
  for (const char* name :
       {"vkAllocateMemory", "vkCmdBindDescriptorSets2KHR", "vkCmdDispatchBase", "vkCmdPushConstants2KHR",
        "vkCmdPushDescriptorSet2KHR", "vkCreatePipelineLayout", "vkDestroyPipelineLayout",
        "vkCreateShaderModule", "vkCreateComputePipelines", "vkCreateFence", "vkDestroyDevice",
        "vkQueueSubmit", "vkQueueWaitIdle", "vkWaitForFences"}) {
    next_functions[name] = next_device_proc(*device, name);
  }
  the_device = *device;
  fences_made = 0;
  has_device = true;
  if (Fault() == "exit-handler") {
    std::atexit([] {
      if (has_device) _exit(0);
    });
  }
  return result;
}

void DestroyDevice(VkDevice device, const VkAllocationCallbacks* allocator) {
  has_device = false;
  for (VkPipelineLayout layout : std::exchange(inline_layouts, {}))
    NEXT(vkDestroyPipelineLayout)(device, layout, nullptr);
  NEXT(vkDestroyDevice)(device, allocator);
}

VkResult CreateFence(VkDevice device, const VkFenceCreateInfo* info, const VkAllocationCallbacks* allocator,
                     VkFence* fence) {
  if (++fences_made > 16 && Fault() == "few-fences") std::abort();
  fences_made.notify_all();
  return NEXT(vkCreateFence)(device, info, allocator, fence);
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical_device, const char* layer,
                                            uint32_t* count, VkExtensionProperties* out) {
  const VkResult result = next_extensions(physical_device, layer, count, out);
  if (out != nullptr) out[*count] = kInlineLayouts;
  ++*count;
  return result;
}

// Makes the layout that `info` describes.
template <typename Info>
Info WithLayout(Info info) {
  const auto* description =
      static_cast<const VkPipelineLayoutCreateInfo*>(std::exchange(info.pNext, nullptr));
  NEXT(vkCreatePipelineLayout)(the_device, description, nullptr, &info.layout);
  inline_layouts.push_back(info.layout);
  return info;
}

#define WITH_LAYOUT(name, Info)                           \
  void name(VkCommandBuffer commands, const Info* info) { \
    const Info real = WithLayout(*info);                  \
    NEXT(vk##name)(commands, &real);                      \
  }
WITH_LAYOUT(CmdBindDescriptorSets2KHR, VkBindDescriptorSetsInfo)
WITH_LAYOUT(CmdPushConstants2KHR, VkPushConstantsInfo)
WITH_LAYOUT(CmdPushDescriptorSet2KHR, VkPushDescriptorSetInfo)

void GetPhysicalDeviceFeatures2(VkPhysicalDevice physical_device, VkPhysicalDeviceFeatures2* features) {
  next_features(physical_device, features);
  using Addresses = VkPhysicalDeviceBufferDeviceAddressFeatures;
  auto* addresses = const_cast<Addresses*>(
      FindInChain<Addresses>(features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES));
  if (Fault() == "no-addresses" && addresses != nullptr) addresses->bufferDeviceAddress = VK_FALSE;
  using PerStage = VkPhysicalDevicePerStageDescriptorSetFeaturesNV;
  auto* per_stage = const_cast<PerStage*>(FindInChain<PerStage>(
      features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PER_STAGE_DESCRIPTOR_SET_FEATURES_NV));
  if (Fault() == "inline-layouts" && per_stage != nullptr) per_stage->dynamicPipelineLayout = VK_TRUE;
  if (Fault() == "no-vertex-stores") features->features.vertexPipelineStoresAndAtomics = VK_FALSE;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice physical_device, VkPhysicalDeviceProperties2* properties) {
  next_properties(physical_device, properties);
  if (Fault() == "discrete" || Fault().starts_with("gpu-") || Fault() == "lingering-submit")
    properties->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (Fault() == "stray-lanes") properties->properties.vendorID = 0;  // Lavapipe is known to reconverge.
  using Subgroups = VkPhysicalDeviceSubgroupProperties;
  auto* subgroups = const_cast<Subgroups*>(
      FindInChain<Subgroups>(properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES));
  if (Fault() == "no-subgroups" && subgroups != nullptr) subgroups->supportedStages = 0;
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                        const VkAllocationCallbacks* allocator, VkDeviceMemory* memory) {
  const bool imports =
      FindInChain<void>(info, VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT) != nullptr;
  if (Fault().ends_with("no-import") && imports) return VK_ERROR_INVALID_EXTERNAL_HANDLE;
  if (Fault().ends_with("no-large-memory") && info->allocationSize >= 64 << 20)
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  static std::atomic<int> allocations;
  if (Fault() == "few-allocations" && ++allocations > 32) return VK_ERROR_TOO_MANY_OBJECTS;
  return NEXT(vkAllocateMemory)(device, info, allocator, memory);
}

void MakeBallotsDiffer(std::vector<uint32_t>& code) {
  constexpr size_t kHeaderWords = 5;
  uint32_t previous = spv::OpNop;
  for (size_t at = kHeaderWords; at < code.size(); at += code[at] >> spv::WordCountShift) {
    const uint32_t op = code[at] & spv::OpCodeMask;
    if (previous == spv::OpGroupNonUniformBallot && op == spv::OpIEqual) code[at] ^= op ^ spv::OpINotEqual;
    previous = op;
  }
}

VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  std::vector code(info->pCode, info->pCode + info->codeSize / 4);
  if (Fault() == "stray-lanes") MakeBallotsDiffer(code);
  VkShaderModuleCreateInfo compiled = *info;
  compiled.pCode = code.data();
  const VkResult result = NEXT(vkCreateShaderModule)(device, &compiled, allocator, module);
  const std::scoped_lock lock(modules_mutex);
  uses_addresses[*module] =
      std::count(code.begin(), code.end(), spv::CapabilityPhysicalStorageBufferAddresses) != 0;
  return result;
}

bool UsesAddresses(VkShaderModule module) {
  const std::scoped_lock lock(modules_mutex);
  return uses_addresses[module];
}

VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkComputePipelineCreateInfo* infos,
                                const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  if (Fault() == "picky-compiler" && UsesAddresses(infos->stage.module)) {
    std::fill_n(pipelines, count, VK_NULL_HANDLE);
    return VK_ERROR_UNKNOWN;
  }
  if (Fault().starts_with("slow-compiler=") && UsesAddresses(infos->stage.module)) {
    const std::string gate(Fault().substr(Fault().find('=') + 1));
    close(creat((gate + ".waiting").c_str(), 0600));
    while (access(gate.c_str(), F_OK) != 0) usleep(1000);
  }
  return NEXT(vkCreateComputePipelines)(device, cache, count, infos, allocator, pipelines);
}

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  if (is_lost) return VK_ERROR_DEVICE_LOST;
  const int fences_before = fences_made;
  const VkResult result = NEXT(vkQueueSubmit)(queue, count, batches, fence);
  if (Fault() == "lingering-submit" && count != 0 && batches->signalSemaphoreCount != 0 &&
      batches->commandBufferCount == 0)
    fences_made.wait(fences_before);
  // The program's submits and those of shaderlog's completion fences alternate.
  if (Fault() == "device-lost=" + std::to_string(work_submits / 2) && work_submits % 2 == 0) {
    NEXT(vkQueueWaitIdle)(queue);
    is_lost = true;
  }
  ++work_submits;
  return result;
}

VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  return is_lost ? VK_ERROR_DEVICE_LOST : NEXT(vkWaitForFences)(device, count, fences, all, timeout);
}

// Has a float, and more integers than fit in registers.
void CmdDispatchFutureEXT(VkCommandBuffer commands, float half, uint32_t base_x, uint32_t base_y,
                          uint32_t base_z, uint32_t x, uint32_t y, uint32_t z) {
  if (half != 0.5F) std::abort();
  NEXT(vkCmdDispatchBase)(commands, base_x, base_y, base_z, x, y, z);
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name);
PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name);

PFN_vkVoidFunction FindHook(std::string_view name) {
#define HOOK(function) {"vk" #function, reinterpret_cast<PFN_vkVoidFunction>(function)}
  std::map<std::string_view, PFN_vkVoidFunction> hooks{HOOK(GetInstanceProcAddr),
                                                       HOOK(GetDeviceProcAddr),
                                                       HOOK(CreateInstance),
                                                       HOOK(CreateDevice),
                                                       HOOK(DestroyDevice),
                                                       HOOK(CreateFence),
                                                       HOOK(GetPhysicalDeviceFeatures2),
                                                       HOOK(GetPhysicalDeviceProperties2),
                                                       HOOK(AllocateMemory),
                                                       HOOK(CreateShaderModule),
                                                       HOOK(CreateComputePipelines),
                                                       HOOK(QueueSubmit),
                                                       HOOK(WaitForFences)};
  if (Fault() == "future") hooks.insert(HOOK(CmdDispatchFutureEXT));
  if (Fault() == "inline-layouts")
    hooks.insert({HOOK(EnumerateDeviceExtensionProperties), HOOK(CmdBindDescriptorSets2KHR),
                  HOOK(CmdPushConstants2KHR), HOOK(CmdPushDescriptorSet2KHR)});
  return hooks.contains(name) ? hooks.at(name) : nullptr;
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  const PFN_vkVoidFunction hook = FindHook(name);
  return hook != nullptr ? hook : next_instance_proc(instance, name);
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char* name) {
  const PFN_vkVoidFunction hook = FindHook(name);
  return hook != nullptr ? hook : next_device_proc(device, name);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {  // NOLINT: named as it is declared.
  pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
  pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
  pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
  return VK_SUCCESS;
}
