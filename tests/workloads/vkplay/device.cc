#include "tests/workloads/vkplay/device.h"

#include <vector>

#include "tests/workloads/vkplay/device_features.h"
#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

Owned<VkDevice> OpenDevice(VkPhysicalDevice gpu, const Plan& plan,
                           const std::function<void(Features&)>& add_needs) {
  uint32_t family_count = 1;
  VkQueueFamilyProperties family;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu, &family_count, &family);
  if (family.queueCount < plan.queues) Skip("the driver has too few queues");

  const std::vector<float> priorities(plan.queues, 1);
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueCount = plan.queues,
                                       .pQueuePriorities = priorities.data()};
  VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
  Features features(gpu, plan);
  AddNeeds(plan, features);
  if (add_needs) add_needs(features);
  features.Seal(info);
  VkDevice device{};
  VK_CHECK(vkCreateDevice(gpu, &info, nullptr, &device));
  return {device, [](VkDevice owned) { vkDestroyDevice(owned, nullptr); }};
}

}  // namespace

Device::Device(VkInstance instance, VkPhysicalDevice gpu, const Plan& plan,
               const std::function<void(Features&)>& add_needs)
    : plan_(plan),
      instance_(instance),
      gpu_(gpu),
      device_(OpenDevice(gpu, plan, add_needs)),
      queues_(plan.queues) {
  vkGetPhysicalDeviceProperties(gpu, &properties_);
  if (plan.draws() && !(properties_.limits.framebufferNoAttachmentsSampleCounts & plan.samples)) {
    Skip("the driver lacks that number of samples");
  }
  for (uint32_t i = 0; i < plan.queues; ++i) vkGetDeviceQueue(device_, 0, i, &queues_[i].handle);
  if (plan.cache.empty()) return;
  const Bytes saved = ReadFile(plan.cache);
  cache_ = VK_CREATE(device_, PipelineCache,
                     {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, saved.size(), saved.data()});
}

Device::~Device() {
  if (!cache_) return;
  size_t size = 0;
  VK_CHECK(vkGetPipelineCacheData(device_, cache_, &size, nullptr));
  Bytes data(size);
  VK_CHECK(vkGetPipelineCacheData(device_, cache_, &size, data.data()));
  data.resize(size);
  WriteFile(plan_.cache, data);
}

void Device::Name(VkObjectType type, const void* handle, const std::string& name) const {
  if (name.empty()) return;
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                           reinterpret_cast<uint64_t>(handle), name.c_str()};
  VK_CHECK(VK_FN(instance_, vkSetDebugUtilsObjectNameEXT)(device_, &info));
}

}  // namespace vkplay
