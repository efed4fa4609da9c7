#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

class Features;

struct Queue {
  VkQueue handle{};
  std::mutex mutex;  // Held for every call on `handle`.
};

// A device with what the plan needs, and the plan's queues, all of family 0.
class Device {
 public:
  // `add_needs` may ask for more.
  Device(VkInstance instance, VkPhysicalDevice gpu, const Plan& plan,
         const std::function<void(Features&)>& add_needs = {});
  // Saves the pipeline cache.
  ~Device();

  operator VkDevice() const { return device_; }
  const Plan& plan() const { return plan_; }
  VkInstance instance() const { return instance_; }
  VkPhysicalDevice gpu() const { return gpu_; }
  const VkPhysicalDeviceProperties& properties() const { return properties_; }
  VkPipelineCache cache() const { return cache_; }  // Null without --cache.
  std::deque<Queue>& queues() { return queues_; }

  template <class Properties>
  Properties Query(VkStructureType type) const {
    Properties answer{type};
    VkPhysicalDeviceProperties2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &answer};
    vkGetPhysicalDeviceProperties2(gpu_, &query);
    return answer;
  }

  // Gives `handle` a debug name, unless `name` is empty.
  void Name(VkObjectType type, const void* handle, const std::string& name) const;

 private:
  const Plan& plan_;
  VkInstance instance_;
  VkPhysicalDevice gpu_;
  VkPhysicalDeviceProperties properties_{};
  Owned<VkDevice> device_;
  Owned<VkPipelineCache> cache_;
  std::deque<Queue> queues_;
};

}  // namespace vkplay
