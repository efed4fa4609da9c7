// Submits and presents.
#include "agent/layer/queue.h"

#include "agent/layer/chain.h"
#include "agent/layer/command_buffer.h"
#include "agent/layer/hazards/checked_submit.h"
#include "agent/layer/hook.h"
#include "agent/layer/submission.h"
#include "agent/layer/watch/watched_submit.h"

namespace shaderlog::agent {
namespace {

using Signals = std::vector<Completions::TimelineSignal>;

// The recordings of one batch. Holding them keeps them from a thread that resets their buffers.
using Recordings = std::vector<std::shared_ptr<Recording>>;

void AddBuffer(Recordings& recordings, VkCommandBuffer buffer) {
  if (const auto& recording = CommandBuffer::Of(buffer).recording()) recordings.push_back(recording);
}

Recordings RecordingsOf(const VkSubmitInfo& batch) {
  Recordings recordings;
  for (VkCommandBuffer buffer : std::span(batch.pCommandBuffers, batch.commandBufferCount))
    AddBuffer(recordings, buffer);
  return recordings;
}

Recordings RecordingsOf(const VkSubmitInfo2& batch) {
  Recordings recordings;
  for (const auto& info : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount))
    AddBuffer(recordings, info.commandBuffer);
  return recordings;
}

// Binary semaphores come along, harmlessly: the host never waits for one.
Signals SignalsOf(const VkSubmitInfo& batch) {
  const auto* timeline = FindInChain<VkTimelineSemaphoreSubmitInfo>(
      batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  Signals signals;
  if (timeline == nullptr || timeline->pSignalSemaphoreValues == nullptr) return signals;
  for (uint32_t i = 0; i < std::min(batch.signalSemaphoreCount, timeline->signalSemaphoreValueCount); ++i) {
    signals.push_back({batch.pSignalSemaphores[i], timeline->pSignalSemaphoreValues[i]});
  }
  return signals;
}

Signals SignalsOf(const VkSubmitInfo2& batch) {
  Signals signals;
  for (const auto& signal : std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
    signals.push_back({signal.semaphore, signal.value});
  }
  return signals;
}

template <typename Batch>
class SubmitCall {
 public:
  SubmitCall(VkQueue handle, std::span<const Batch> batches)
      : device_(Device::Of(handle)),
        handle_(handle),
        queue_(device_.queues.Find(handle)),
        batches_(batches) {}

  template <typename CallDriver>
  VkResult Run(VkFence fence, CallDriver call_driver) {
    std::unique_lock lock(queue_->mutex);
    const bool gathered = device_.Guard([&] { Gather(); });
    const auto begin = [&] { return gathered && device_.Guard([&] { Begin(fence); }); };
    // Work that doesn't log is entered while the GPU runs it, unless a crash in it could end the program
    // first, or another thread's wait for it must bring the callbacks of earlier work, or tell the hazard
    // check.
    const bool begins_ahead =
        logs_ || watched_ || device_.hazards || device_.driver.traits.is_cpu || device_.stand_in.is_active();
    bool began = begins_ahead && begin();
    const VkResult result = call_driver(device_.next, watched_ ? watched_->batches() : batches_);
    if (!begins_ahead) began = begin();
    std::shared_ptr<const Fence> trailer;
    if (began && ticket_.awaits_launch && result != VK_ERROR_DEVICE_LOST) {
      device_.Guard([&] {
        if (result == VK_SUCCESS) trailer = device_.trailers.Submit(handle_, queue_->family, logs_);
        device_.capture.submit_tracker().Launch(ticket_.submit, trailer);
      });
    }
    if (watched_) watched_->Conclude(result, ticket_, std::move(trailer));
    lock.unlock();
    device_.stand_in.DeliverUnlessBusy();
    return device_.Watch(result);
  }

 private:
  void Gather() {
    for (const Batch& batch : batches_) {
      for (const auto& recording : recordings_.emplace_back(RecordingsOf(batch))) logs_ |= recording->logs;
    }
    if (device_.watcher)
      watched_ = WatchedSubmit<Batch>::Plan(device_, queue_->family, batches_, recordings_);
  }

  void Begin(VkFence fence) {
    Submission submission(device_, *queue_, logs_);
    size_t last_with_work = 0;
    for (size_t i = 0; i < batches_.size(); ++i) {
      const size_t before = submission.size();
      for (const auto& recording : recordings_[i]) submission.Add(*recording);
      if (submission.size() != before) last_with_work = i;
    }
    ticket_ = device_.hazards ? BeginChecked(submission, fence) : submission.Begin();

    for (size_t i = 0; i < batches_.size(); ++i) {
      if (ticket_.awaits_launch && i == last_with_work)
        device_.completions.AddSubmit(handle_, ticket_.submit);
      device_.completions.AddSignals(handle_, SignalsOf(batches_[i]));
    }
    device_.completions.AddFence(handle_, fence);
  }

  TrackedSubmit BeginChecked(Submission& submission, VkFence fence) {
    CheckedSubmit checked(*device_.hazards, *device_.descriptors, handle_);
    for (size_t i = 0; i < batches_.size(); ++i) checked.Add(batches_[i], recordings_[i]);
    submission.Attach(checked.footprints());
    TrackedSubmit ticket = submission.Begin();
    checked.Check(ticket, fence);
    return ticket;
  }

  Device& device_;
  VkQueue handle_;
  std::shared_ptr<Queue> queue_;
  std::span<const Batch> batches_;
  std::vector<Recordings> recordings_;  // By batch.
  std::unique_ptr<WatchedSubmit<Batch>> watched_;
  TrackedSubmit ticket_;
  bool logs_ = false;
};

VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  return SubmitCall<VkSubmitInfo>(queue, {batches, count})
      .Run(fence, [&](const DeviceFunctions& next, auto changed) {
        return next.QueueSubmit(queue, count, changed.data(), fence);
      });
}

VkResult QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* batches, VkFence fence) {
  return SubmitCall<VkSubmitInfo2>(queue, {batches, count})
      .Run(fence, [&](const DeviceFunctions& next, auto changed) {
        return next.QueueSubmit2(queue, count, changed.data(), fence);
      });
}

VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  Device& device = Device::Of(queue);
  device.capture.submit_tracker().EndFrame();
  return device.Watch(device.next.QueuePresentKHR(queue, info));
}

void Adopt(Device& device, VkQueue queue, uint32_t family) {
  const std::lock_guard lock(device.submit_mutex);
  if (queue != VK_NULL_HANDLE && !device.queues.Find(queue))
    device.queues.Insert(queue, std::make_shared<Queue>(family));
}

void GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next.GetDeviceQueue(handle, family, index, queue);
  Adopt(device, *queue, family);
}

void GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next.GetDeviceQueue2(handle, info, queue);
  Adopt(device, *queue, info->queueFamilyIndex);
}

}  // namespace

Hooks QueueHooks() {
  return {SHADERLOG_HOOK(QueueSubmit), SHADERLOG_HOOK(QueueSubmit2), SHADERLOG_HOOK(QueuePresentKHR),
          SHADERLOG_HOOK(GetDeviceQueue), SHADERLOG_HOOK(GetDeviceQueue2)};
}

}  // namespace shaderlog::agent
