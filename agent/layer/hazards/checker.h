// `--check hazards`. docs/hazards.md has its rules, and docs/internals/agent.md the outline.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/hazards/buffer_table.h"
#include "agent/layer/hazards/delayed_check.h"
#include "agent/layer/hazards/image_table.h"
#include "agent/layer/hazards/reporter.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/submit/submit_observer.h"
#include "lib/base/mutex.h"
#include "lib/spirv/resource_accesses.h"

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

// The accesses of one shader.
struct ShaderAccesses {
  ShaderId shader{};
  Stage stage{};
  uint64_t hash = 0;
  std::shared_ptr<const spirv::ResourceAccesses> accesses;
};

// The device's part for the check. It adds nothing to the program's commands. Thread-safe.
class HazardChecker : public PipelineObserver,
                      public CommandObserver,
                      public SubmitObserver,
                      public BufferObserver,
                      public NameObserver {
 public:
  HazardChecker(Capture& capture, const Resources& resources, SlotPool& slots);

  // ---- For CheckedSubmit.

  const BufferTable& buffers() const { return buffers_; }
  ImageTable& images() { return images_; }
  const Resources& resources() const { return resources_; }
  ShaderAccesses AccessesOf(ShaderId shader) const;
  // Adds a notice of what the check leaves out, once for each shader. The shader is null if it is unknown.
  void NoteUnchecked(const ShaderAccesses* shader, Unchecked what);
  // The same, for whole commands, given by their name or by a phrase.
  void NoteUnchecked(std::string_view commands);
  // Returns the barriers on the queue that no command has listed yet. Submit gives back those that follow its
  // last command.
  Footprint TakeBarriers(VkQueue queue);
  void Submit(VkQueue queue, std::vector<QueuedBatch> batches, Footprint last_barriers,
              std::shared_ptr<const TouchEvidence> evidence);
  // Gives the evidence the fence that follows its submit.
  void OnLaunched(TouchEvidence& evidence, std::shared_ptr<const Fence> fence);

  // ---- For the hooks of synchronization_hooks.cc and image_hooks.cc.

  // A subpass dependency counts as a barrier ahead of the subpass that it leads to, which may order more than
  // it really does. VK_SUBPASS_EXTERNAL stands for what follows the render pass.
  void BeginRenderPass(const CommandBuffer& commands, VkRenderPass pass) const;
  void NextSubpass(const CommandBuffer& commands) const;
  void BindSparse(VkQueue queue, std::vector<QueuedBatch> batches);
  void OnTimelineCreated(VkSemaphore semaphore, uint64_t value);
  void OnSignalFromHost(VkSemaphore semaphore, uint64_t value);
  void OnEventSeenSet(VkEvent event);
  void OnEventDestroying(VkEvent event);
  void OnImageDestroying(VkImage image);

  // Checks the submits that still wait for evidence, and adds the notices that belong at the end of the run.
  void Finish();

 private:
  struct QueueState {
    QueueIndex index = 0;
    QueueIndex sparse_index = 0;  // Sparse bindings aren't ordered with its command buffers.
    Footprint barriers;
  };

  void OnShaderUsed(ShaderId shader, const ShaderSource& source) override;
  void OnRenderPassCreated(VkRenderPass pass, const VkRenderPassCreateInfo& info) override;
  void OnRenderPass2Created(VkRenderPass pass, const VkRenderPassCreateInfo2& info) override;
  void OnRenderPassDestroying(VkRenderPass pass) override;
  void OnWorkRecorded(CommandBuffer& commands, const Work& work) override;
  void OnRenderPassEnded(CommandBuffer& commands) override;
  void OnSubmit(SubmitCall& call) override;
  void OnFenceSignalled(VkFence fence) override;
  void OnTimelineReached(VkSemaphore semaphore, uint64_t value) override;
  void OnIdleWait(VkQueue queue, IdleWait& wait) override;
  void OnSubmitsFinished(std::span<const uint64_t> submits, Clock::time_point deadline) override;
  void OnFenceDestroying(VkFence fence) override;
  void OnSemaphoreDestroying(VkSemaphore semaphore) override;
  void OnBufferCreated(VkBuffer buffer, const VkBufferCreateInfo& info, bool is_copyable) override;
  void OnBufferBound(VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) override;
  void OnBufferDestroying(VkBuffer buffer, const Hold& hold) override;
  void OnBufferNamed(VkBuffer buffer, std::string_view name) override;
  void OnImageNamed(VkImage image, std::string_view name) override;

  void OnSignalled(FenceId fence);
  void EnterSubpass(const CommandBuffer& commands, uint32_t subpass) const;
  QueueState& StateOf(VkQueue queue) REQUIRES(mutex_);
  void ListHostWait() REQUIRES(mutex_);

  Capture& capture_;
  const Resources& resources_;
  SlotPool& slots_;
  BufferTable buffers_;
  ImageTable images_;
  ObjectMap<VkRenderPass, const std::vector<SubpassDependency>> render_passes_;

  mutable Mutex shaders_mutex_;
  std::map<ShaderId, ShaderAccesses> shaders_ GUARDED_BY(shaders_mutex_);
  std::set<std::pair<ShaderId, Unchecked>> noted_ GUARDED_BY(shaders_mutex_);

  Mutex mutex_;
  HazardReporter reporter_;  // Only `check_` calls it.
  DelayedCheck check_ GUARDED_BY(mutex_);
  std::map<VkQueue, QueueState> queues_ GUARDED_BY(mutex_);
  uint64_t idle_waits_ GUARDED_BY(mutex_) = 0;
};

void InstallHazardChecker(Device& device, const AgentOptions& options);

// InstallHazardChecker installs these hooks, each list from a file of its own.
Hooks ImageHooks();
Hooks SynchronizationHooks();
// For the commands that the device has no hook for yet.
Hooks UntrackedCommandHooks(const Device& device);

}  // namespace shaderlog::agent
