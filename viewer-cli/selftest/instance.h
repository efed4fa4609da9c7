// Vulkan through a loader that is opened at run time, so that its absence can be reported.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string>
#include <string_view>
#include <vector>

// Looks up a Vulkan command of `instance` by its name.
#define COMMAND(instance, name) (instance).Find<PFN_##name>(#name)
// Calls a command that returns a VkResult, and throws if it fails.
#define CHECKED(instance, name, ...) ::shaderlog::selftest::Check(COMMAND(instance, name)(__VA_ARGS__), #name)

namespace shaderlog::selftest {

void Check(VkResult result, std::string_view command);

// Returns a version such as "1.3.239".
std::string LoaderVersion();

// Owns a VkInstance, and looks up its commands.
class Instance {
 public:
  // `layer` may be null.
  explicit Instance(const char* layer);
  Instance(const Instance&) = delete;
  ~Instance() { destroy_(instance_, nullptr); }

  // Throws if there are none.
  std::vector<VkPhysicalDevice> Devices() const;

  template <typename Pointer>
  Pointer Find(const char* name) const {
    return reinterpret_cast<Pointer>(FindCommand(name));
  }

 private:
  PFN_vkVoidFunction FindCommand(const char* name) const;

  VkInstance instance_ = VK_NULL_HANDLE;
  PFN_vkDestroyInstance destroy_ = nullptr;
};

}  // namespace shaderlog::selftest
