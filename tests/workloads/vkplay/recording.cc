#include "tests/workloads/vkplay/recording.h"

namespace vkplay {
namespace {

VkCommandBufferUsageFlags Usage(bool simultaneous) {
  return simultaneous ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0;
}

}  // namespace

Recording::Recording(const Device& device) : device_(device), pool_(MakeCommandPool(device)) {
  const Plan& plan = device.plan();
  if (plan.preprocess) prologue_ = primaries_.emplace_back(AllocateCommands(device, pool_));
  for (int part = 0; part < (plan.suspend ? 2 : 1); ++part) {
    primaries_.push_back(AllocateCommands(device, pool_));
    if (plan.secondary)
      secondaries_.push_back(AllocateCommands(device, pool_, VK_COMMAND_BUFFER_LEVEL_SECONDARY));
  }
}

void Recording::Record(const Work& work, uint32_t frame) {
  VK_CHECK(vkResetCommandPool(device_, pool_, 0));
  if (prologue_) BeginCommands(prologue_);
  const auto parts = std::span(primaries_).subspan(prologue_ ? 1 : 0);
  for (size_t part = 0; part < parts.size(); ++part) RecordPart(part, parts[part], work, frame);
  if (prologue_) VK_CHECK(vkEndCommandBuffer(prologue_));
}

void Recording::RecordPart(size_t part, VkCommandBuffer primary, const Work& work, uint32_t frame) {
  const Plan& plan = device_.plan();
  const bool is_first = part == 0;
  const bool is_last = primary == primaries_.back();
  VkRenderingFlags rendering = 0;
  if (!is_first) rendering |= VK_RENDERING_RESUMING_BIT;
  if (!is_last) rendering |= VK_RENDERING_SUSPENDING_BIT;

  BeginCommands(primary, plan.one_time
                             ? VkCommandBufferUsageFlags{VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT}
                             : Usage(plan.simultaneous));
  if (is_first && plan.submits_overlap()) work.OrderBeforeShaders(primary);
  if (is_first && plan.clear == Clear::kFill) work.ClearTarget(primary);
  if (is_first) work.ClearImages(primary);
  work.pass().Begin(primary, rendering);
  if (plan.secondary) {
    VkCommandBuffer secondary = secondaries_[part];
    work.pass().BeginSecondary(secondary, Usage(plan.simultaneous || plan.secondary_twice), rendering);
    work.Record(secondary, prologue_, frame);
    VK_CHECK(vkEndCommandBuffer(secondary));
    vkCmdExecuteCommands(primary, 1, &secondary);
    if (plan.secondary_twice) {
      if (!plan.draws()) work.OrderBeforeShaders(primary);
      vkCmdExecuteCommands(primary, 1, &secondary);
    }
  } else {
    work.Record(primary, prologue_, frame);
  }
  work.pass().End(primary);
  if (is_last && plan.clear == Clear::kFillAfter) work.ClearTarget(primary);
  if (is_last) work.OrderBeforeHost(primary);
  VK_CHECK(vkEndCommandBuffer(primary));
}

}  // namespace vkplay
