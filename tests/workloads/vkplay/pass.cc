#include "tests/workloads/vkplay/pass.h"

namespace vkplay {

Pass::Pass(const Device& device) : plan_(device.plan()) {
  if (!plan_.draws() || plan_.dynamic_rendering) return;
  const uint32_t view_mask = plan_.view_mask();
  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, nullptr, 1,
                                              &view_mask};
  const VkSubpassDescription subpass{.pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS};
  const VkRenderPassCreateInfo pass{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .pNext = view_mask ? &views : nullptr,
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass};
  pass_ = VK_CREATE(device, RenderPass, pass);
  const VkFramebufferCreateInfo framebuffer{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                            .renderPass = pass_,
                                            .width = plan_.draw[0],
                                            .height = plan_.draw[1],
                                            .layers = 1};
  framebuffer_ = VK_CREATE(device, Framebuffer, framebuffer);
}

void Pass::Begin(VkCommandBuffer primary, VkRenderingFlags flags) const {
  if (pass_) {
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffer_,
                                     Area(plan_)};
    vkCmdBeginRenderPass(
        primary, &info,
        plan_.secondary ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
  } else if (plan_.dynamic_rendering) {
    if (plan_.secondary) flags |= VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    const VkRenderingInfo info{
        VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, flags, Area(plan_), 1, plan_.view_mask()};
    vkCmdBeginRendering(primary, &info);
  }
}

void Pass::End(VkCommandBuffer primary) const {
  if (pass_) vkCmdEndRenderPass(primary);
  if (plan_.dynamic_rendering) vkCmdEndRendering(primary);
}

void Pass::BeginSecondary(VkCommandBuffer secondary, VkCommandBufferUsageFlags usage,
                          VkRenderingFlags flags) const {
  const VkCommandBufferInheritanceRenderingInfo rendering{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
      .flags = flags,
      .viewMask = plan_.view_mask(),
      .rasterizationSamples = static_cast<VkSampleCountFlagBits>(plan_.samples)};
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                 plan_.dynamic_rendering ? &rendering : nullptr, pass_};
  if (plan_.draws()) usage |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
  BeginCommands(secondary, usage, &inherited);
}

VkRect2D Area(const Plan& plan) { return {{0, 0}, {plan.draw[0], plan.draw[1]}}; }

VkViewport Viewport(const Plan& plan) {
  return {0, 0, static_cast<float>(plan.draw[0]), static_cast<float>(plan.draw[1]), 0, 1};
}

}  // namespace vkplay
