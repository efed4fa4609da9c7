#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "agent/capture/submit_tracker.h"
#include "agent/layer/commands/recording.h"

namespace shaderlog::agent {

// The recordings of one batch. Holding them protects them from a thread that resets their command buffers.
using Recordings = std::vector<std::shared_ptr<Recording>>;

// Follows one call of vkQueueSubmit or vkQueueSubmit2. The methods are called in this order. If tracking the
// submit fails, the first two may be left out.
class SubmitListener {
 public:
  virtual ~SubmitListener() = default;

  // The call's dispatches, draws and ray traces are about to be numbered. The listener may annotate them.
  virtual void OnCommandsListed(std::span<Command> /*commands*/) {}
  // They have been numbered, and the driver has yet to get them.
  virtual void OnTracked(const TrackedSubmit& /*tracked*/) {}
  // The driver has returned `result`. `fence` follows the batches, and is null if none could be submitted.
  virtual void OnSubmitted(VkResult /*result*/, const TrackedSubmit& /*tracked*/,
                           const std::shared_ptr<const Fence>& /*fence*/) {}
  // The layer is about to return to the program, and holds no lock.
  virtual void OnReturning() {}
};

// One call of vkQueueSubmit or vkQueueSubmit2, before the driver gets it.
struct SubmitCall {
  VkQueue queue = VK_NULL_HANDLE;
  uint32_t family = 0;
  VkFence fence = VK_NULL_HANDLE;
  // An observer may substitute as many batches of the same type. Its listener must own them.
  std::variant<std::span<const VkSubmitInfo>, std::span<const VkSubmitInfo2>> batches;
  std::vector<Recordings> recordings;  // By batch.
  std::vector<std::unique_ptr<SubmitListener>> listeners;
};

// One call of vkQueueWaitIdle or vkDeviceWaitIdle.
struct IdleWait {
  std::vector<std::function<void()>> on_idle;  // These are called if the wait succeeds.
};

class SubmitObserver {
 public:
  virtual ~SubmitObserver() = default;

  // To follow the call further, add a listener to it. The queue's lock is held.
  virtual void OnSubmit(SubmitCall& /*call*/) {}

  // The program is about to wait for what the queue has by now. If the queue synchronizes itself, other
  // threads may submit more meanwhile, which the wait doesn't cover. The queue's lock is held.
  virtual void OnIdleWait(VkQueue /*queue*/, IdleWait& /*wait*/) {}

  // What the program has learned from a wait or a query.
  virtual void OnFenceSignalled(VkFence /*fence*/) {}
  virtual void OnTimelineReached(VkSemaphore /*semaphore*/, uint64_t /*value*/) {}

  // These two follow if a wait or a query shows any submits to have finished. The run counts the submits as
  // finished between the two calls. An observer may hold the program up, but must not wait on the GPU past
  // `deadline`.
  virtual void OnSubmitsFinished(std::span<const uint64_t> /*submits*/, Clock::time_point /*deadline*/) {}
  virtual void OnWaitReturning(std::span<const uint64_t> /*submits*/, Clock::time_point /*deadline*/) {}

  virtual void OnFenceDestroying(VkFence /*fence*/) {}
  virtual void OnSemaphoreDestroying(VkSemaphore /*semaphore*/) {}
};

}  // namespace shaderlog::agent
