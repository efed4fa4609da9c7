#pragma once

#include <vulkan/vulkan_core.h>

#include <string_view>

#include "agent/layer/dispatch/hook.h"

namespace shaderlog::agent {

// In a buffer's name, this starts the layout of a debug buffer.
constexpr std::string_view kLayoutMarker = "shaderlog:";

class NameObserver {
 public:
  virtual ~NameObserver() = default;

  // `name` is the one that the program gave, without any prefix that Dawn adds.
  virtual void OnBufferNamed(VkBuffer /*buffer*/, std::string_view /*name*/) {}
  virtual void OnImageNamed(VkImage /*image*/, std::string_view /*name*/) {}
  virtual void OnCommandBufferNamed(VkCommandBuffer /*commands*/, std::string_view /*name*/) {}
};

// The hooks of VK_EXT_debug_utils and VK_EXT_debug_report: names, labels and callbacks. They serve every
// device, captured or not.
Hooks DebugUtilsHooks();

}  // namespace shaderlog::agent
