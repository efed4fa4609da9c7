#pragma once

#include <map>
#include <memory>
#include <vector>

#include "agent/capture/gpu.h"
#include "agent/layer/dispatch/driver.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Submits a fence of the layer's own after each of the program's submits. Each fence keeps the pool alive.
// Thread-safe.
//
// The fence tells when the work before it has finished, however the program itself waits. After work that
// logs, a barrier from shaders to the host comes first. It orders nothing among the program's commands.
class CompletionFencePool : public std::enable_shared_from_this<CompletionFencePool> {
 public:
  explicit CompletionFencePool(const Driver& driver) : driver_(driver) {}
  CompletionFencePool(const CompletionFencePool&) = delete;
  CompletionFencePool& operator=(const CompletionFencePool&) = delete;
  // The device must be idle.
  ~CompletionFencePool();

  // The caller must hold the queue's lock. Throws if the driver fails, but reports a lost device through the
  // fence.
  std::shared_ptr<const Fence> Submit(VkQueue queue, uint32_t family, bool with_barrier);

 private:
  class PooledFence;
  struct Barrier {
    VkCommandPool pool = VK_NULL_HANDLE;
    VkCommandBuffer commands = VK_NULL_HANDLE;
  };

  VkFence TakeFence();
  VkCommandBuffer BarrierFor(uint32_t family);

  const Driver& driver_;
  Mutex mutex_;
  std::vector<VkFence> all_fences_ GUARDED_BY(mutex_);
  std::vector<VkFence> signalled_fences_ GUARDED_BY(mutex_);
  std::map<uint32_t, Barrier> barriers_ GUARDED_BY(mutex_);  // By queue family.
};

}  // namespace shaderlog::agent
