#include "tests/workloads/vkplay/window.h"

#include <xcb/xcb.h>
// Needs xcb's types.
#include <vulkan/vulkan_xcb.h>

namespace vkplay {
namespace {

constexpr uint16_t kSide = 64;

Owned<VkSurfaceKHR> OpenSurface(VkInstance instance, xcb_connection_t* connection) {
  if (xcb_connection_has_error(connection)) Skip("there is no X display");
  const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
  const xcb_window_t window = xcb_generate_id(connection);
  xcb_create_window(connection, XCB_COPY_FROM_PARENT, window, screen->root, 0, 0, kSide, kSide, 0,
                    XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, nullptr);
  xcb_map_window(connection, window);
  xcb_flush(connection);
  return Create(instance, "vkCreateXcbSurfaceKHR", VK_FN(instance, vkCreateXcbSurfaceKHR),
                vkDestroySurfaceKHR,
                {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0, connection, window});
}

Owned<VkSwapchainKHR> MakeSwapchain(VkPhysicalDevice gpu, VkDevice device, VkSurfaceKHR surface) {
  VkBool32 presents = VK_FALSE;
  VK_CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(gpu, 0, surface, &presents));
  if (!presents) Skip("the device can't present to this display");
  VkSurfaceCapabilitiesKHR can;
  VK_CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu, surface, &can));
  uint32_t count = 0;
  VK_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(gpu, surface, &count, nullptr));
  std::vector<VkSurfaceFormatKHR> formats(count);
  VK_CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(gpu, surface, &count, formats.data()));
  const VkSwapchainCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                      .surface = surface,
                                      .minImageCount = can.minImageCount,
                                      .imageFormat = formats[0].format,
                                      .imageColorSpace = formats[0].colorSpace,
                                      .imageExtent = can.currentExtent,
                                      .imageArrayLayers = 1,
                                      .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                      .preTransform = can.currentTransform,
                                      .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                      .presentMode = VK_PRESENT_MODE_FIFO_KHR};
  return VK_CREATE(device, SwapchainKHR, info);
}

void RecordPreparation(VkCommandBuffer commands, VkImage image) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                     .image = image,
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  BeginCommands(commands);
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0,
                       0, nullptr, 0, nullptr, 1, &barrier);
  VK_CHECK(vkEndCommandBuffer(commands));
}

}  // namespace

Window::Window(VkInstance instance, VkPhysicalDevice gpu, VkDevice device)
    : device_(device),
      connection_(xcb_connect(nullptr, nullptr), xcb_disconnect),
      surface_(OpenSurface(instance, connection_)),
      pool_(MakeCommandPool(device)),
      acquired_(VK_CREATE(device, Fence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})),
      swapchain_(MakeSwapchain(gpu, device, surface_)) {
  uint32_t count = 0;
  VK_CHECK(vkGetSwapchainImagesKHR(device, swapchain_, &count, nullptr));
  std::vector<VkImage> images(count);
  VK_CHECK(vkGetSwapchainImagesKHR(device, swapchain_, &count, images.data()));
  for (VkImage image : images) {
    images_.push_back({AllocateCommands(device, pool_),
                       VK_CREATE(device, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO})});
    RecordPreparation(images_.back().prepare, image);
  }
}

Window::Turn Window::Acquire() {
  const VkResult result = vkAcquireNextImageKHR(device_, swapchain_, UINT64_MAX, {}, acquired_, &current_);
  if (result != VK_SUBOPTIMAL_KHR) Check(result, "vkAcquireNextImageKHR");
  VK_CHECK(vkWaitForFences(device_, 1, acquired_.address(), VK_TRUE, UINT64_MAX));
  VK_CHECK(vkResetFences(device_, 1, acquired_.address()));
  return {std::exchange(images_[current_].prepare, nullptr), images_[current_].ready};
}

void Window::Present(VkQueue queue) {
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = images_[current_].ready.address(),
                              .swapchainCount = 1,
                              .pSwapchains = swapchain_.address(),
                              .pImageIndices = &current_};
  const VkResult result = vkQueuePresentKHR(queue, &info);
  if (result != VK_SUBOPTIMAL_KHR) Check(result, "vkQueuePresentKHR");
}

}  // namespace vkplay
