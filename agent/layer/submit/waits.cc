// The calls through which a program learns that its work has finished.
#include "agent/layer/submit/queues.h"
#include "agent/layer/submit/submit_observer.h"

namespace shaderlog::agent {
namespace {

// Our fence follows the program's at once, unless the program waited for only the first stages of a submit.
constexpr std::chrono::seconds kCompletionFenceTimeout{1};

void Observe(Device& device, const std::vector<uint64_t>& submits) {
  if (submits.empty()) return;
  device.Notify(&SubmitObserver::OnSubmitsFinished, submits, Clock::now() + kCompletionFenceTimeout);
  device.Guard([&] { device.capture().submit_tracker().Observe(submits); });
  device.Notify(&SubmitObserver::OnWaitReturning, submits, Clock::now() + kCompletionFenceTimeout);
}

void ObserveFence(Device& device, VkFence fence) {
  device.Notify(&SubmitObserver::OnFenceSignalled, fence);
  Observe(device, device.part<Queues>().completions.FenceSignalled(fence));
}

void ObserveTimeline(Device& device, VkSemaphore semaphore, uint64_t value) {
  device.Notify(&SubmitObserver::OnTimelineReached, semaphore, value);
  Observe(device, device.part<Queues>().completions.SemaphoreReached(semaphore, value));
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
  const VkResult result = device.next().QueueWaitIdle(queue);
  if (result == VK_SUCCESS) {
    device.Notify(&SubmitObserver::OnQueueIdle, queue);
    Observe(device, device.part<Queues>().completions.QueueIdle(queue));
  }
  return device.CheckForLoss(result);
}

VkResult DeviceWaitIdle(VkDevice handle) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().DeviceWaitIdle(handle);
  if (result == VK_SUCCESS) {
    device.Notify(&SubmitObserver::OnDeviceIdle);
    Observe(device, device.part<Queues>().completions.DeviceIdle());
  }
  return device.CheckForLoss(result);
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
