#include "tests/workloads/vkplay/submitter.h"

#include <chrono>
#include <thread>

namespace vkplay {
namespace {

constexpr std::chrono::microseconds kPollInterval{100};

Owned<VkSemaphore> MakeTimeline(VkDevice device) {
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  return VK_CREATE(device, Semaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
}

VkSemaphoreSubmitInfo At(VkSemaphore semaphore, uint64_t value) {
  return {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, value,
          VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
}

// Semaphores as the first vkQueueSubmit takes them.
struct Columns {
  explicit Columns(std::span<const VkSemaphoreSubmitInfo> rows) {
    for (const VkSemaphoreSubmitInfo& row : rows) {
      semaphores.push_back(row.semaphore);
      values.push_back(row.value);
      stages.push_back(static_cast<VkPipelineStageFlags>(row.stageMask));
    }
  }

  std::vector<VkSemaphore> semaphores;
  std::vector<uint64_t> values;
  std::vector<VkPipelineStageFlags> stages;
};

}  // namespace

Submitter::Submitter(const Device& device, Queue& queue)
    : device_(device), plan_(device.plan()), queue_(queue) {
  if (plan_.wait_before_signal) gate_ = MakeTimeline(device);
  if (plan_.waits_on_timeline()) done_ = MakeTimeline(device);
}

Submitter::Ticket Submitter::MakeTicket() const {
  if (plan_.wait != Wait::kFence && plan_.wait != Wait::kPoll) return {};
  return {VK_CREATE(device_, Fence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO})};
}

void Submitter::Submit(std::span<const VkCommandBuffer> commands, Ticket* ticket, VkSemaphore signal) {
  const uint64_t serial = submitted_ + 1;
  Batch batch{commands};
  if (gate_) batch.waits.push_back(At(gate_, serial));
  if (signal) batch.signals.push_back(At(signal, 0));
  if (ticket) {
    ticket->serial = submitted_ = serial;
    batch.fence = ticket->fence;
    if (done_) batch.signals.push_back(At(done_, serial));
  }

  const std::scoped_lock lock(queue_.mutex);
  const bool labels = !plan_.queue_label.empty();
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr,
                                   plan_.queue_label.c_str()};
  if (labels) VK_FN(device_.instance(), vkQueueBeginDebugUtilsLabelEXT)(queue_.handle, &label);
  plan_.submit2 ? Submit2(batch) : Submit1(batch);
  if (labels) VK_FN(device_.instance(), vkQueueEndDebugUtilsLabelEXT)(queue_.handle);
}

void Submitter::Submit1(const Batch& batch) const {
  const Columns waits(batch.waits);
  const Columns signals(batch.signals);
  const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             .waitSemaphoreValueCount = Count(waits.values),
                                             .pWaitSemaphoreValues = waits.values.data(),
                                             .signalSemaphoreValueCount = Count(signals.values),
                                             .pSignalSemaphoreValues = signals.values.data()};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = gate_ || done_ ? &values : nullptr,
                          .waitSemaphoreCount = Count(waits.semaphores),
                          .pWaitSemaphores = waits.semaphores.data(),
                          .pWaitDstStageMask = waits.stages.data(),
                          .commandBufferCount = Count(batch.commands),
                          .pCommandBuffers = batch.commands.data(),
                          .signalSemaphoreCount = Count(signals.semaphores),
                          .pSignalSemaphores = signals.semaphores.data()};
  VK_CHECK(vkQueueSubmit(queue_.handle, 1, &info, batch.fence));
}

void Submitter::Submit2(const Batch& batch) const {
  std::vector<VkCommandBufferSubmitInfo> commands;
  for (VkCommandBuffer buffer : batch.commands) {
    commands.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, buffer});
  }
  const VkSubmitInfo2 info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                           .waitSemaphoreInfoCount = Count(batch.waits),
                           .pWaitSemaphoreInfos = batch.waits.data(),
                           .commandBufferInfoCount = Count(commands),
                           .pCommandBufferInfos = commands.data(),
                           .signalSemaphoreInfoCount = Count(batch.signals),
                           .pSignalSemaphoreInfos = batch.signals.data()};
  VK_CHECK(vkQueueSubmit2(queue_.handle, 1, &info, batch.fence));
}

void Submitter::Await(const Ticket& ticket) {
  Release(plan_.wait == Wait::kQueue ? submitted_ : ticket.serial);
  if (plan_.wait == Wait::kFence) {
    VK_CHECK(vkWaitForFences(device_, 1, ticket.fence.address(), VK_TRUE, UINT64_MAX));
  } else if (plan_.wait == Wait::kTimeline) {
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, done_.address(), &ticket.serial};
    VK_CHECK(vkWaitSemaphores(device_, &info, UINT64_MAX));
  } else if (plan_.wait == Wait::kQueue) {
    const std::scoped_lock lock(queue_.mutex);
    VK_CHECK(vkQueueWaitIdle(queue_.handle));
  } else {
    while (!IsDone(ticket)) std::this_thread::sleep_for(kPollInterval);
  }
  if (ticket.fence) VK_CHECK(vkResetFences(device_, 1, ticket.fence.address()));
}

void Submitter::Release(uint64_t serial) {
  if (!gate_ || serial <= released_) return;
  released_ = serial;
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, gate_, serial};
  VK_CHECK(vkSignalSemaphore(device_, &info));
}

bool Submitter::IsDone(const Ticket& ticket) const {
  if (done_) {
    uint64_t reached = 0;
    VK_CHECK(vkGetSemaphoreCounterValue(device_, done_, &reached));
    return reached >= ticket.serial;
  }
  const VkResult status = vkGetFenceStatus(device_, ticket.fence);
  if (status != VK_NOT_READY) Check(status, "vkGetFenceStatus");
  return status == VK_SUCCESS;
}

}  // namespace vkplay
