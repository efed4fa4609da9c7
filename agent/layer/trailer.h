#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/capture/gpu.h"
#include "agent/layer/driver.h"

namespace shaderlog::agent {

// The submit of the layer's own that follows each of the program's. Thread-safe.
//
// Its fence tells when the work before it has finished, however the program itself waits. After logging work
// it also has one barrier, from shaders to the host, which orders nothing among the program's commands.
class CompletionFencePool {
 public:
  explicit CompletionFencePool(const Driver& driver) : driver_(driver) {}
  CompletionFencePool(const CompletionFencePool&) = delete;
  CompletionFencePool& operator=(const CompletionFencePool&) = delete;
  // The device must be idle, and every fence released.
  ~CompletionFencePool();

  // The caller must have the use of the queue. Throws if it fails, unless the device is lost: then the fence
  // says so.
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
  std::mutex mutex_;
  std::vector<VkFence> all_fences_;
  std::vector<VkFence> signalled_fences_;
  std::map<uint32_t, Barrier> barriers_;  // By queue family.
};

}  // namespace shaderlog::agent
