// Captures the program's own debug buffers. docs/internals/agent.md has the outline.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/dispatch/instance.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/layer/watch/rules.h"
#include "agent/layer/watch/snapshot_job.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// The device's part for watched buffers. It adds copies of them to the program's submits, and has a
// ReadbackReader decode the copies. Thread-safe.
class Watcher : public CommandObserver, public SubmitObserver, public BufferObserver, public NameObserver {
 public:
  Watcher(Device& device, const Resources& resources, const AgentOptions& options);

  // For --watch-every dispatch: records copies of the watched buffers that have been written since the last
  // call. The command buffer must be outside any render pass, even a suspended one.
  void RecordSnapshots(const CommandBuffer& commands);

  // Reads the last snapshots, and adds the notices that belong at the end of the run.
  void Finish();

 private:
  void OnWorkRecorded(CommandBuffer& commands, const Work& work) override;
  void OnRenderPassEnded(CommandBuffer& commands) override;
  void OnSubmit(SubmitCall& call) override;
  void OnSubmitsFinished(std::span<const uint64_t> submits, Clock::time_point deadline) override;
  void OnBufferCreated(VkBuffer buffer, const VkBufferCreateInfo& info, bool is_copyable) override;
  void OnBufferBound(VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) override;
  void OnBufferExposed(VkBuffer buffer) override;
  void OnBufferDestroying(VkBuffer buffer, const Hold& hold) override;
  void OnMemoryFreeing(VkDeviceMemory memory, const Hold& hold) override;
  void OnBufferNamed(VkBuffer buffer, std::string_view name) override;

  // Until a rule exists, the watcher only keeps track of buffers.
  bool is_active() const;
  template <typename Batch>
  void AddSnapshots(SubmitCall& call, std::span<const Batch> batches) REQUIRES(planning_mutex_);
  InlineSnapshots& SnapshotsOf(Recording& recording) REQUIRES(planning_mutex_);
  void HoldWhileCopied(const Hold& hold, const std::function<bool(const Buffer&)>& test);

  Device& device_;
  const Resources& resources_;
  const uint64_t max_inline_bytes_;  // Of the snapshots in one recording.
  Buffers buffers_;
  WatchRules rules_;
  StagingPool staging_;
  CommandSupply commands_;
  ReadbackReader reader_;
  std::atomic<bool> is_finished_ = false;

  // Held from when buffers are picked for copying until the reader or `recorded_` has the copies. A buffer
  // can't be destroyed in between.
  Mutex planning_mutex_;
  std::vector<std::weak_ptr<InlineSnapshots>> recorded_ GUARDED_BY(planning_mutex_);
};

void InstallWatcher(Device& device, const Instance& instance, const AgentOptions& options);

}  // namespace shaderlog::agent
