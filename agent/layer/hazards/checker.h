// `--check hazards`. docs/hazards.md has its rules, and docs/architecture.md the outline.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "agent/layer/hazards/buffer_table.h"
#include "agent/layer/hazards/reporter.h"
#include "agent/layer/hazards/schedule.h"
#include "agent/layer/object_map.h"
#include "agent/layer/program.h"

namespace shaderlog::agent {

template <typename Id, typename Handle>
Id IdOf(Handle handle) {
  return Id{reinterpret_cast<uint64_t>(handle)};
}

struct SubpassDependency {
  uint32_t from = 0;
  uint32_t to = 0;
  Scope source;
  Scope target;
};

// The check's state on one device. Thread-safe. It adds nothing to the program's commands.
class HazardChecker {
 public:
  explicit HazardChecker(Capture& capture);

  // Reads a registered shader, unless it has before.
  Accessor Inspect(ShaderId shader, const ShaderSource& source);
  // Says once for each shader what the check leaves out. The shader is null if it is unknown.
  void NoteUnchecked(const Accessor* shader, Unchecked what);

  // The barriers that no command on the queue has listed yet. A submit takes them, and gives back its last.
  Footprint TakeBarriers(VkQueue queue);
  void Submit(VkQueue queue, std::vector<QueuedBatch> batches, Footprint last_barriers);

  void AddTimeline(VkSemaphore semaphore, uint64_t value);
  void SignalFromHost(VkSemaphore semaphore, uint64_t value);

  // What the program has seen.
  void Reached(VkSemaphore semaphore, uint64_t value);
  void Signalled(VkFence fence);
  void Signalled(VkEvent event);
  void Idle(VkQueue queue);
  void DeviceIdle();

  // For objects that are about to be destroyed.
  void Forget(VkBuffer buffer);
  void Forget(VkEvent event);
  void Forget(VkFence fence);
  void Forget(VkSemaphore semaphore);

  // For the end of the run.
  void Finish();

  BufferTable buffers;
  ObjectMap<VkRenderPass, const std::vector<SubpassDependency>> render_passes;

 private:
  struct QueueState {
    QueueIndex index = 0;
    Footprint barriers;
  };

  QueueState& StateOf(VkQueue queue);
  void ListHostWait();

  Capture& capture_;
  std::mutex shaders_mutex_;
  std::map<ShaderId, Accessor> shaders_;
  std::set<std::pair<ShaderId, Unchecked>> noted_;

  std::mutex mutex_;
  HazardReporter reporter_;
  SemaphoreScheduler schedule_;
  std::map<VkQueue, QueueState> queues_;
};

}  // namespace shaderlog::agent
