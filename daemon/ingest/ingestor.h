#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/ingest/commit_limit.h"
#include "daemon/store/store.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::pb {
class AgentMessage;
class Definitions;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

// Gathers one agent's messages into commits. While more messages arrive, the workers check, sort and compress
// large batches and modules, and write the last commit of a flood. Not thread-safe.
class Ingestor {
 public:
  // The caller holds the run's claim. `memory` is the agent's, if messages may refer to its outbox.
  Ingestor(Store& store, WorkerPool& workers, RunPointer stored, const UniqueFd* memory = nullptr);

  // Takes the message's contents, unless the store already has a message with its number. Throws if the
  // message is out of turn or malformed. A fault in a large batch is found only by Commit.
  void Add(pb::AgentMessage& message);
  // Stores all that was added. If a message is malformed, this stores the ones before it, and throws.
  void Commit();
  // Like Commit, but leaves a large commit to a worker. The next call of either waits for that one.
  void StartCommit();
  // Runs `add`. If that throws, this commits first, since the messages before the fault are good.
  void CommitOnError(const std::function<void()>& add);

  // The caller should commit at this time, or as soon as the ingestor is full.
  Clock::time_point due() const { return due_; }
  bool full(size_t limit = CommitLimit::kMaxBytes) const { return bytes_ >= limit; }
  // The run as the last finished commit left it.
  const StoredRun& stored() const { return *stored_; }

 private:
  // Adds one message's contents to an update.
  using Apply = std::function<void(Update&)>;

  struct PendingMessage {
    uint64_t sequence = 0;
    Apply apply;
  };

  void FinishCommit();
  Apply Read(pb::AgentMessage& message);
  Apply ReadDefinitions(pb::Definitions& message);
  Apply ReadModule(uint64_t hash, std::string code);
  Apply ReadRecords(std::string bytes);
  Apply ReadRecordsInOutbox(uint64_t sequence, uint64_t offset, size_t size);
  Apply PrepareOnWorker(std::function<PreparedBatch()> prepare);
  Apply ReadCommands(std::string_view bytes);
  void CommitWithin(Clock::duration timeout) { due_ = std::min(due_, Clock::now() + timeout); }
  const std::shared_ptr<const Definitions>& FrozenDefinitions();

  Store& store_;
  WorkerPool& workers_;
  const UniqueFd* const memory_;
  RunPointer stored_;
  Definitions definitions_;
  std::shared_ptr<const Definitions> frozen_;  // A copy that workers may read. Null until needed.

  uint64_t received_;     // The highest number that was added or already stored.
  bool is_first_ = true;  // No numbered message has been added yet.
  bool ended_;

  std::vector<PendingMessage> pending_;
  size_t bytes_ = 0;  // An estimate of the memory that the pending messages take.
  Clock::time_point due_ = Clock::time_point::max();
  std::unique_ptr<WorkerPool::Task<RunPointer>> committing_;
};

}  // namespace shaderlog::daemon
