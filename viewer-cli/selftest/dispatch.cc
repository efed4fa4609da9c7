#include "viewer-cli/selftest/dispatch.h"

#include <functional>

#include "lib/base/error.h"
#include "selftest_shader.h"

namespace shaderlog::selftest {
namespace {

uint32_t ComputeFamily(const Instance& vk, VkPhysicalDevice device) {
  uint32_t count = 0;
  COMMAND(vk, vkGetPhysicalDeviceQueueFamilyProperties)(device, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  COMMAND(vk, vkGetPhysicalDeviceQueueFamilyProperties)(device, &count, families.data());
  for (uint32_t family = 0; family < count; ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return family;
  }
  Fail("the device has no compute queue");
}

// Owns a logical device and the objects made from it, and destroys them in reverse order.
class Device {
 public:
  Device(const Instance& vk, VkPhysicalDevice physical_device)
      : vk_(vk), family_(ComputeFamily(vk, physical_device)) {
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = family_,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const char* extension =
        VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME;  // The layer offers it everywhere.
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
    CHECKED(vk_, vkCreateDevice, physical_device, &info, nullptr, &device_);
    cleanups_.emplace_back([this, destroy = COMMAND(vk_, vkDestroyDevice)] { destroy(device_, nullptr); });
  }
  Device(const Device&) = delete;
  ~Device() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  }

  VkPipeline MakePipeline() {
    const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                               .codeSize = sizeof kSelftestShader,
                                               .pCode = kSelftestShader};
    VkShaderModule module = VK_NULL_HANDLE;
    CHECKED(vk_, vkCreateShaderModule, device_, &module_info, nullptr, &module);
    Own(module, COMMAND(vk_, vkDestroyShaderModule));

    const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkPipelineLayout layout = VK_NULL_HANDLE;
    CHECKED(vk_, vkCreatePipelineLayout, device_, &layout_info, nullptr, &layout);
    Own(layout, COMMAND(vk_, vkDestroyPipelineLayout));

    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = layout};
    VkPipeline pipeline = VK_NULL_HANDLE;
    CHECKED(vk_, vkCreateComputePipelines, device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    Own(pipeline, COMMAND(vk_, vkDestroyPipeline));
    return pipeline;
  }

  VkCommandBuffer RecordDispatch(VkPipeline pipeline) {
    const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                            .queueFamilyIndex = family_};
    VkCommandPool pool = VK_NULL_HANDLE;
    CHECKED(vk_, vkCreateCommandPool, device_, &pool_info, nullptr, &pool);
    Own(pool, COMMAND(vk_, vkDestroyCommandPool));

    const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool,
                                           .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    CHECKED(vk_, vkAllocateCommandBuffers, device_, &info, &commands);
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECKED(vk_, vkBeginCommandBuffer, commands, &begin);
    COMMAND(vk_, vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    COMMAND(vk_, vkCmdDispatch)(commands, 1, 1, 1);
    CHECKED(vk_, vkEndCommandBuffer, commands);
    return commands;
  }

  void SubmitAndWait(VkCommandBuffer commands) const {
    VkQueue queue = VK_NULL_HANDLE;
    COMMAND(vk_, vkGetDeviceQueue)(device_, family_, 0, &queue);
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECKED(vk_, vkQueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
    CHECKED(vk_, vkQueueWaitIdle, queue);
  }

 private:
  template <typename Handle, typename Destroy>
  void Own(Handle handle, Destroy destroy) {
    cleanups_.emplace_back([=, this] { destroy(device_, handle, nullptr); });
  }

  const Instance& vk_;
  uint32_t family_;
  VkDevice device_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace

void DispatchSelftestShader(const Instance& instance, VkPhysicalDevice physical_device) {
  Device device(instance, physical_device);
  device.SubmitAndWait(device.RecordDispatch(device.MakePipeline()));
}

}  // namespace shaderlog::selftest
