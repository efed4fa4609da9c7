#pragma once

#include <vector>

#include "tests/workloads/vkplay/vk.h"

struct xcb_connection_t;

namespace vkplay {

// An X window with a swapchain. Nothing is drawn into it: it is there so that frames end with a present.
// The device must be idle when it is destroyed.
class Window {
 public:
  // What the last submit before Present must do.
  struct Turn {
    VkCommandBuffer prepare;  // Run this, unless it is null.
    VkSemaphore ready;        // Signal this.
  };

  Window(VkInstance instance, VkPhysicalDevice gpu, VkDevice device);

  // Waits for an image. Calls to Acquire and Present alternate.
  Turn Acquire();
  void Present(VkQueue queue);

 private:
  struct Image {
    VkCommandBuffer
        prepare;  // Gives it the layout for presenting, which it then keeps. Null once handed out.
    Owned<VkSemaphore> ready;
  };

  VkDevice device_;
  Owned<xcb_connection_t*> connection_;
  Owned<VkSurfaceKHR> surface_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> acquired_;
  std::vector<Image> images_;
  Owned<VkSwapchainKHR> swapchain_;
  uint32_t current_ = 0;
};

}  // namespace vkplay
