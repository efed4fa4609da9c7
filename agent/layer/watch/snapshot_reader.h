#pragma once

#include <functional>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "agent/layer/watch/own_commands.h"
#include "agent/layer/watch/snapshot.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// The snapshots of one submit, and all that the GPU needs until it has made them.
struct SnapshotJob {
  SnapshotJob(StagingPool& pool, CommandSupply& supply, uint32_t family)
      : staging(pool), commands(supply, family) {}

  Staging staging;
  OwnCommands commands;
  std::vector<Snapshot> snapshots;

  // The SnapshotReader sets these.
  TrackedSubmit tracked;
  std::shared_ptr<const Fence> fence;
  std::vector<std::shared_ptr<void>> holds;
};

// Decodes each job's snapshots once its submit has finished. It starts a thread for that with the first job.
// Thread-safe.
class SnapshotReader {
 public:
  explicit SnapshotReader(Capture& capture) : capture_(capture), log_(capture) {}
  SnapshotReader(const SnapshotReader&) = delete;
  SnapshotReader& operator=(const SnapshotReader&) = delete;
  // The device must be idle.
  ~SnapshotReader() { Finish(); }

  // Waits while much is queued for reading, but never on the GPU.
  void AwaitRoom();
  // Launch or Remove must follow, once the job has gone to the driver or has failed to.
  void Add(std::shared_ptr<SnapshotJob> job);
  void Launch(SnapshotJob& job, TrackedSubmit tracked, std::shared_ptr<const Fence> fence);
  void Remove(const std::shared_ptr<SnapshotJob>& job);

  // Keeps `hold` for as long as the GPU may be copying from a buffer that passes the test.
  void Hold(const std::shared_ptr<void>& hold, const std::function<bool(const Buffer&)>& test);
  // Waits until the records of these submits have been sent. Only the wait for the GPU has the deadline.
  void AwaitRead(std::span<const uint64_t> submits, Clock::time_point deadline);
  // Reads what has finished, and gives up on the rest. For one thread at a time.
  void Finish();

 private:
  using Jobs = std::list<std::shared_ptr<SnapshotJob>>;

  void Run();
  Jobs AwaitFinished();
  size_t QueuedBytes() const REQUIRES(mutex_);

  Capture& capture_;
  BufferLog log_;

  Mutex mutex_;
  CondVar changed_;
  Jobs jobs_ GUARDED_BY(mutex_);
  bool is_reading_ GUARDED_BY(mutex_) = false;
  bool is_stopping_ GUARDED_BY(mutex_) = false;
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
