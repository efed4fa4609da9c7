// The calls through which a program learns that its work has finished.
#include "agent/layer/submit/queues.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// Our fence follows the program's at once, unless the program waited for only the first stages of a submit.
constexpr std::chrono::seconds kCompletionFenceTimeout{1};

// Runs the layer's own part of a wait, whose failure must not become the program's. A forked child leaves it
// out: the run is the parent's, and so are the threads that it would wait for.
template <typename Action>
void Follow(Device& device, Action action) {
  if (!IsForkedChild()) device.Guard(action);
}

void Observe(Device& device, const std::vector<uint64_t>& submits) {
  if (submits.empty()) return;
  const auto deadline = [] { return Clock::now() + kCompletionFenceTimeout; };
  SubmitTracker& tracker = device.capture().submit_tracker();
  device.Notify(&SubmitObserver::OnSubmitsFinished, submits, deadline());
  // Records in private memory would die with the program, so they move to the outbox before it goes on.
  if (device.has_private_log()) tracker.AwaitDrained(submits, deadline());
  tracker.Observe(submits);
  device.Notify(&SubmitObserver::OnWaitReturning, submits, deadline());
}

void ObserveFence(Device& device, VkFence fence) {
  Follow(device, [&] {
    device.Notify(&SubmitObserver::OnFenceSignalled, fence);
    Observe(device, device.part<Queues>().completions.FenceSignalled(fence));
  });
}

void ObserveTimeline(Device& device, VkSemaphore semaphore, uint64_t value) {
  Follow(device, [&] {
    device.Notify(&SubmitObserver::OnTimelineReached, semaphore, value);
    Observe(device, device.part<Queues>().completions.SemaphoreReached(semaphore, value));
  });
}

// Calls `wait`, which waits until that queue is idle, or every queue if it is null.
template <typename Wait>
VkResult WaitUntilIdle(Device& device, VkQueue only, Wait wait) {
  Queues& queues = device.part<Queues>();
  IdleWait observed;
  std::vector<Completions::Mark> marks;
  Follow(device, [&] {
    for (const std::shared_ptr<Queue>& queue : queues.queues.All()) {
      if (only != VK_NULL_HANDLE && queue->handle != only) continue;
      const MutexLock lock(queue->mutex);  // So that the driver has every submit that is marked.
      marks.push_back(queues.completions.MarkNow(queue->handle));
      device.Notify(&SubmitObserver::OnIdleWait, queue->handle, observed);
    }
  });
  const VkResult result = wait();
  if (result != VK_SUCCESS) return device.CheckForLoss(result);
  Follow(device, [&] {
    for (const std::function<void()>& action : observed.on_idle) action();
    for (const Completions::Mark mark : marks) Observe(device, queues.completions.MarkReached(mark));
  });
  return result;
}

VkResult GetFenceStatus(VkDevice handle, VkFence fence) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().GetFenceStatus(handle, fence);
  if (result == VK_SUCCESS) ObserveFence(device, fence);
  return device.CheckForLoss(result);
}

VkResult WaitForFences(VkDevice handle, uint32_t count, const VkFence* fences, VkBool32 all,
                       uint64_t timeout) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().WaitForFences(handle, count, fences, all, timeout);
  for (VkFence fence : std::span(fences, result == VK_SUCCESS ? count : 0)) {
    if (all || count == 1) {
      ObserveFence(device, fence);
    } else {
      GetFenceStatus(handle, fence);
    }
  }
  return device.CheckForLoss(result);
}

VkResult GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t* value) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().GetSemaphoreCounterValue(handle, semaphore, value);
  if (result == VK_SUCCESS) ObserveTimeline(device, semaphore, *value);
  return device.CheckForLoss(result);
}

VkResult WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().WaitSemaphores(handle, info, timeout);
  for (uint32_t i = 0; result == VK_SUCCESS && i < info->semaphoreCount; ++i) {
    if ((info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0) {
      ObserveTimeline(device, info->pSemaphores[i], info->pValues[i]);
    } else {
      uint64_t value = 0;
      GetSemaphoreCounterValue(handle, info->pSemaphores[i], &value);
    }
  }
  return device.CheckForLoss(result);
}

VkResult QueueWaitIdle(VkQueue queue) {
  Device& device = Device::Of(queue);
  return WaitUntilIdle(device, queue, [&] { return device.next().QueueWaitIdle(queue); });
}

VkResult DeviceWaitIdle(VkDevice handle) {
  Device& device = Device::Of(handle);
  return WaitUntilIdle(device, VK_NULL_HANDLE, [&] { return device.next().DeviceWaitIdle(handle); });
}

void DestroyFence(VkDevice handle, VkFence fence, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Queues>().completions.Forget(fence);
  device.Notify(&SubmitObserver::OnFenceDestroying, fence);
  device.next().DestroyFence(handle, fence, allocator);
}

void DestroySemaphore(VkDevice handle, VkSemaphore semaphore, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Queues>().completions.Forget(semaphore);
  device.Notify(&SubmitObserver::OnSemaphoreDestroying, semaphore);
  device.next().DestroySemaphore(handle, semaphore, allocator);
}

}  // namespace

Hooks WaitHooks() {
  return {SHADERLOG_HOOK(GetFenceStatus),
          SHADERLOG_HOOK(WaitForFences),
          SHADERLOG_HOOK(GetSemaphoreCounterValue),
          SHADERLOG_HOOK(WaitSemaphores),
          SHADERLOG_HOOK(QueueWaitIdle),
          SHADERLOG_HOOK(DeviceWaitIdle),
          SHADERLOG_HOOK(DestroyFence),
          SHADERLOG_HOOK(DestroySemaphore)};
}

}  // namespace shaderlog::agent
