#pragma once

#include <span>
#include <vector>

#include "tests/workloads/vkplay/device.h"

namespace vkplay {

// One thread's submits to a queue, and its waits for them, in the plan's style.
class Submitter {
 public:
  // Stands for a submit until it is waited for, and can then be used again.
  struct Ticket {
    Owned<VkFence> fence;  // Null if the plan waits without fences.
    uint64_t serial = 0;
  };

  Submitter(const Device& device, Queue& queue);

  Ticket MakeTicket() const;

  // A submit with a null `ticket` shares that of the next one. `signal` is a binary semaphore, or null.
  void Submit(std::span<const VkCommandBuffer> commands, Ticket* ticket, VkSemaphore signal = VK_NULL_HANDLE);
  // Lets that submit run if it is held back, and waits for it.
  void Await(const Ticket& ticket);
  // Lets every submit that is held back run.
  void ReleaseAll() { Release(submitted_); }

 private:
  struct Batch {
    std::span<const VkCommandBuffer> commands;
    std::vector<VkSemaphoreSubmitInfo> waits;
    std::vector<VkSemaphoreSubmitInfo> signals;
    VkFence fence;
  };

  void Submit1(const Batch& batch) const;
  void Submit2(const Batch& batch) const;
  void Release(uint64_t serial);
  bool IsDone(const Ticket& ticket) const;

  const Device& device_;
  const Plan& plan_;
  Queue& queue_;
  // Timeline semaphores that count tickets, each null unless the plan uses it.
  Owned<VkSemaphore> gate_;  // The host signals it, and submits wait.
  Owned<VkSemaphore> done_;  // Submits signal it, and the host waits.
  uint64_t submitted_ = 0;
  uint64_t released_ = 0;
};

}  // namespace vkplay
