#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Works out which submits the program has seen finish, from the results of its own waits. Thread-safe.
//
// The layer's fences signal a moment after the program's, and this class covers that moment. Without it, a
// recording that is resubmitted right after a wait would seem to be pending twice, and a program that is
// killed right after a wait would seem to have a submit in flight.
class Completions {
 public:
  struct TimelineSignal {
    VkSemaphore semaphore;
    uint64_t value;
  };

  // All of a queue's submits below `end`.
  struct Mark {
    VkQueue queue;
    uint64_t end;
  };

  void AddSubmit(VkQueue queue, uint64_t submit);
  // Each of these stands for all the submits added to the queue so far.
  void AddFence(VkQueue queue, VkFence fence);
  void AddSignals(VkQueue queue, std::span<const TimelineSignal> signals);
  Mark MarkNow(VkQueue queue);

  // Each returns the submits that are now known to have finished, and weren't before.
  std::vector<uint64_t> FenceSignalled(VkFence fence);
  std::vector<uint64_t> SemaphoreReached(VkSemaphore semaphore, uint64_t value);
  std::vector<uint64_t> MarkReached(Mark mark);

  // For handles that are about to be reused.
  void Forget(VkFence fence);
  void Forget(VkSemaphore semaphore);

 private:
  // A program that never waits must not make the lists grow. Its oldest entries are long finished.
  static constexpr size_t kMaxEntries = 1024;

  Mark MarkOn(VkQueue queue) REQUIRES(mutex_);
  void Take(Mark mark, std::vector<uint64_t>& finished) REQUIRES(mutex_);

  Mutex mutex_;
  std::unordered_map<VkQueue, std::deque<uint64_t>> unseen_ GUARDED_BY(mutex_);
  std::unordered_map<VkFence, Mark> fences_ GUARDED_BY(mutex_);
  std::unordered_map<VkSemaphore, std::map<uint64_t, Mark>> timelines_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
