// Submits and presents.
#include "agent/layer/submit/queues.h"

#include "agent/layer/commands/command_buffer.h"
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/submit/submission.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

using Signals = std::vector<Completions::TimelineSignal>;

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

// Passes one call's batches to the driver, and has the tracker and the observers follow them.
template <typename Batch>
class Submitter {
 public:
  Submitter(Device& device, Queue& queue, std::span<const Batch> batches, VkFence fence)
      : device_(device),
        queues_(device_.part<Queues>()),
        queue_(queue),
        call_{queue.handle, queue.family, fence, batches} {}

  template <typename DriverFunction>
  VkResult Submit(DriverFunction DeviceFunctions::*function) {
    const VkResult result = SubmitUnderLock(device_.next().*function);
    Tell(&SubmitListener::OnReturning);
    return device_.CheckForLoss(result);
  }

 private:
  std::span<const Batch> batches() const { return std::get<std::span<const Batch>>(call_.batches); }

  template <typename DriverFunction>
  VkResult SubmitUnderLock(DriverFunction submit) {
    const MutexLock lock(queue_.mutex);
    const bool gathered = device_.Guard([&] { Gather(); });
    if (gathered) device_.Notify(&SubmitObserver::OnSubmit, call_);

    // A forked child has the parent's log memory, but no thread to drain it.
    const bool tracks = gathered && !IsForkedChild();
    // Tracking takes time, so work that nobody follows is tracked while the GPU runs it. On a CPU driver a
    // crash in a shader ends the program, so there every submit is tracked first.
    const bool tracks_first = logs_ || !call_.listeners.empty() || device_.driver().traits.is_cpu;
    if (tracks && tracks_first) Track();
    const VkResult result =
        submit(call_.queue, static_cast<uint32_t>(batches().size()), batches().data(), call_.fence);
    if (tracks && !tracks_first) Track();

    std::shared_ptr<const Fence> fence;
    if (is_tracked_ && tracked_.awaits_launch && result != VK_ERROR_DEVICE_LOST) {
      device_.Guard([&] {
        if (result == VK_SUCCESS) fence = queues_.fences->Submit(call_.queue, call_.family, logs_);
        device_.capture().submit_tracker().Launch(tracked_.submit, fence);
      });
    }
    Tell(&SubmitListener::OnSubmitted, result, tracked_, fence);
    return result;
  }

  void Gather() {
    for (const Batch& batch : batches()) {
      call_.recordings.push_back(RecordingsOf(batch));
      for (const auto& recording : call_.recordings.back()) logs_ |= recording->logs;
    }
  }

  void Track() REQUIRES(queue_.mutex) {
    Submission submission(device_, queue_.queue_labels, queue_.command_labels, logs_);
    is_tracked_ = device_.Guard([&] { Track(submission); });
  }

  void Track(Submission& submission) {
    size_t last_with_work = 0;
    for (size_t i = 0; i < batches().size(); ++i) {
      const size_t before = submission.commands().size();
      for (const auto& recording : call_.recordings[i]) submission.Add(*recording);
      if (submission.commands().size() != before) last_with_work = i;
    }
    for (const auto& listener : call_.listeners) listener->OnCommandsListed(submission.commands());
    tracked_ = submission.Begin();
    for (const auto& listener : call_.listeners) listener->OnTracked(tracked_);

    Completions& completions = queues_.completions;
    for (size_t i = 0; i < batches().size(); ++i) {
      if (tracked_.awaits_launch && i == last_with_work) completions.AddSubmit(call_.queue, tracked_.submit);
      completions.AddSignals(call_.queue, SignalsOf(batches()[i]));
    }
    completions.AddFence(call_.queue, call_.fence);
  }

  // For after the driver's call, which no failure of a listener can undo.
  template <typename Method, typename... Args>
  void Tell(Method method, const Args&... args) {
    for (const auto& listener : call_.listeners) device_.Guard([&] { (*listener.*method)(args...); });
  }

  Device& device_;
  Queues& queues_;
  Queue& queue_;
  SubmitCall call_;
  TrackedSubmit tracked_;
  bool logs_ = false;
  bool is_tracked_ = false;
};

template <auto kNext, typename Batch>
VkResult QueueSubmit(VkQueue handle, uint32_t count, const Batch* batches, VkFence fence) {
  Device& device = Device::Of(handle);
  // A queue is unknown only if there was no memory to add it, which has stopped capture.
  const std::shared_ptr<Queue> queue = device.part<Queues>().queues.Find(handle);
  if (!queue) return (device.next().*kNext)(handle, count, batches, fence);
  return Submitter(device, *queue, std::span(batches, count), fence).Submit(kNext);
}

VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR* info) {
  Device& device = Device::Of(queue);
  if (!IsForkedChild()) device.capture().submit_tracker().EndFrame();
  return device.CheckForLoss(device.next().QueuePresentKHR(queue, info));
}

void AddQueue(Queues& part, VkQueue queue, uint32_t family) {
  const MutexLock lock(part.submit_mutex);
  if (queue != VK_NULL_HANDLE && !part.queues.Find(queue))
    part.queues.Insert(queue, std::make_shared<Queue>(queue, family));
}

void GetDeviceQueue(VkDevice handle, uint32_t family, uint32_t index, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next().GetDeviceQueue(handle, family, index, queue);
  device.Guard([&] { AddQueue(device.part<Queues>(), *queue, family); });
}

void GetDeviceQueue2(VkDevice handle, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  Device& device = Device::Of(handle);
  device.next().GetDeviceQueue2(handle, info, queue);
  device.Guard([&] { AddQueue(device.part<Queues>(), *queue, info->queueFamilyIndex); });
}

}  // namespace

void InstallQueues(Device& device) {
  device.AddPart<Queues>(device.driver());
  device.AddHooks(
      {SHADERLOG_HOOK_AS(QueueSubmit, &QueueSubmit<&DeviceFunctions::QueueSubmit, VkSubmitInfo>),
       SHADERLOG_HOOK_AS(QueueSubmit2, &QueueSubmit<&DeviceFunctions::QueueSubmit2, VkSubmitInfo2>),
       SHADERLOG_HOOK(QueuePresentKHR), SHADERLOG_HOOK(GetDeviceQueue), SHADERLOG_HOOK(GetDeviceQueue2)});
  device.AddHooks(WaitHooks());
  InstallFirstRunTimer(device);
}

}  // namespace shaderlog::agent
