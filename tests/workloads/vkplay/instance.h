#pragma once

#include <atomic>

#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// An instance with debug utils, and a messenger if the plan prints or counts messages.
class Instance {
 public:
  // Adds one to `printf_messages` for each message from a shader's printf.
  Instance(const Plan& plan, std::atomic<uint64_t>& printf_messages);
  Instance(const Instance&) = delete;  // The messenger points here.

  operator VkInstance() const { return instance_; }
  VkPhysicalDevice FirstGpu() const;

 private:
  static VkBool32 OnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                            VkDebugUtilsMessageTypeFlagsEXT types,
                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* user);

  const Plan& plan_;
  std::atomic<uint64_t>& printf_messages_;
  Owned<VkInstance> instance_;
  Owned<VkDebugUtilsMessengerEXT> messenger_;
};

}  // namespace vkplay
