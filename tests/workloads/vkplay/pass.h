#pragma once

#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// Rendering with no attachments, by a render pass object or dynamically. In a plan that doesn't draw,
// Begin and End do nothing.
class Pass {
 public:
  explicit Pass(const Device& device);

  // Null unless there is a render pass object.
  VkRenderPass handle() const { return pass_; }

  // `flags` says whether dynamic rendering suspends or resumes.
  void Begin(VkCommandBuffer primary, VkRenderingFlags flags) const;
  void End(VkCommandBuffer primary) const;
  // Begins a command buffer that is to be executed after Begin with the same flags.
  void BeginSecondary(VkCommandBuffer secondary, VkCommandBufferUsageFlags usage,
                      VkRenderingFlags flags) const;

 private:
  const Plan& plan_;
  Owned<VkRenderPass> pass_;
  Owned<VkFramebuffer> framebuffer_;
};

// The whole target.
VkRect2D Area(const Plan& plan);
VkViewport Viewport(const Plan& plan);

}  // namespace vkplay
