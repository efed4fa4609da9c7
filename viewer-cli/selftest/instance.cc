#include "viewer-cli/selftest/instance.h"

#include <dlfcn.h>

#include <algorithm>

#include "lib/base/error.h"

namespace shaderlog::selftest {
namespace {

PFN_vkGetInstanceProcAddr Loader() {
  static void* const library = dlopen("libvulkan.so.1", RTLD_NOW);
  void* entry = library == nullptr ? nullptr : dlsym(library, "vkGetInstanceProcAddr");
  if (entry == nullptr) Fail("can't load the Vulkan loader: {}", dlerror());
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

uint32_t InstanceVersion() {
  uint32_t version = VK_API_VERSION_1_0;
  if (const PFN_vkVoidFunction ask = Loader()(VK_NULL_HANDLE, "vkEnumerateInstanceVersion")) {
    reinterpret_cast<PFN_vkEnumerateInstanceVersion>(ask)(&version);
  }
  return version;
}

std::string Explain(VkResult result) {
  switch (result) {
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return "the loader found no usable driver";
    case VK_ERROR_LAYER_NOT_PRESENT:
      return "the loader can't find or load the layer";
    case VK_ERROR_INITIALIZATION_FAILED:
      return "the driver didn't initialize";
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
      return "out of memory";
    case VK_ERROR_DEVICE_LOST:
      return "the device was lost";
    default:
      return fmt::format("VkResult {}", static_cast<int>(result));
  }
}

}  // namespace

void Check(VkResult result, std::string_view command) {
  if (result < VK_SUCCESS) Fail("{} failed: {}", command, Explain(result));
}

std::string LoaderVersion() {
  const uint32_t version = InstanceVersion();
  return fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                     VK_API_VERSION_PATCH(version));
}

Instance::Instance(const char* layer) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "shaderlog doctor",
                                      .apiVersion = std::min(InstanceVersion(), VK_API_VERSION_1_1)};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = layer != nullptr ? 1U : 0U,
                                  .ppEnabledLayerNames = &layer};
  CHECKED(*this, vkCreateInstance, &info, nullptr, &instance_);
  destroy_ = COMMAND(*this, vkDestroyInstance);
}

std::vector<VkPhysicalDevice> Instance::Devices() const {
  uint32_t count = 0;
  CHECKED(*this, vkEnumeratePhysicalDevices, instance_, &count, nullptr);
  if (count == 0) Fail("no driver has a device");
  std::vector<VkPhysicalDevice> devices(count);
  CHECKED(*this, vkEnumeratePhysicalDevices, instance_, &count, devices.data());
  devices.resize(count);
  return devices;
}

PFN_vkVoidFunction Instance::FindCommand(const char* name) const {
  const PFN_vkVoidFunction command = Loader()(instance_, name);
  if (command == nullptr) Fail("the loader has no {}", name);
  return command;
}

}  // namespace shaderlog::selftest
