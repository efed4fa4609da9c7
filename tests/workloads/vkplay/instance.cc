#include "tests/workloads/vkplay/instance.h"

#include <cstdio>
#include <cstring>

namespace vkplay {

Instance::Instance(const Plan& plan, std::atomic<uint64_t>& printf_messages)
    : plan_(plan), printf_messages_(printf_messages) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "vkplay",
                                      .apiVersion = VK_MAKE_API_VERSION(0, 1, plan.api, 0)};
  const char* const extensions[] = {"VK_EXT_debug_utils", "VK_KHR_surface", "VK_KHR_xcb_surface"};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledExtensionCount = plan.present ? Count(extensions) : 1,
                                  .ppEnabledExtensionNames = extensions};
  VkInstance instance{};
  const VkResult result = vkCreateInstance(&info, nullptr, &instance);
  if (plan.present && result == VK_ERROR_EXTENSION_NOT_PRESENT) Skip("the driver lacks VK_KHR_xcb_surface");
  Check(result, "vkCreateInstance");
  instance_ = {instance, [](VkInstance owned) { vkDestroyInstance(owned, nullptr); }};

  if (!plan.messages && !plan.count) return;
  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType =
          VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = OnMessage,
      .pUserData = this};
  messenger_ = VK_CREATE(instance, DebugUtilsMessengerEXT, listener);
}

VkPhysicalDevice Instance::FirstGpu() const {
  uint32_t count = 1;
  VkPhysicalDevice gpu{};
  if (vkEnumeratePhysicalDevices(instance_, &count, &gpu) < 0 || count == 0)
    Fail("there is no Vulkan device");
  return gpu;
}

VkBool32 Instance::OnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                             VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                             const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
  const auto& self = *static_cast<const Instance*>(user);
  const bool is_printf = data->pMessageIdName && std::strstr(data->pMessageIdName, "DEBUG-PRINTF");
  const bool is_info = severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT;
  if (is_printf && is_info) ++self.printf_messages_;
  if (!is_info || (is_printf && self.plan_.messages)) std::printf("message: %s\n", data->pMessage);
  return VK_FALSE;
}

}  // namespace vkplay
