#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/store/store.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::pb {
class AgentMessage;
class Definitions;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

// Gathers one agent's messages into commits. The workers check, sort and compress large batches and modules
// while more messages arrive. Not thread-safe.
class Ingestor {
 public:
  // The caller holds the run's claim.
  Ingestor(Store& store, WorkerPool& workers, RunPointer stored);

  // Takes the message's contents, unless the store already has a message with its number. Throws if the
  // message is out of turn or malformed. A fault in a large batch is found only by Commit.
  void Add(pb::AgentMessage& message);
  // Stores all that was added. If a message is malformed, this stores the ones before it, and throws.
  void Commit();
  // Runs `add`, then commits. It commits even if `add` throws, since the messages before the fault are good.
  void AddAndCommit(const std::function<void()>& add);

  // The caller should commit at this time, or as soon as the ingestor is full.
  Clock::time_point due() const { return due_; }
  bool full() const;
  // The run as the last commit left it.
  const StoredRun& stored() const { return *stored_; }

 private:
  // Adds one message's contents to an update.
  using Apply = std::function<void(Update&)>;

  struct PendingMessage {
    uint64_t sequence = 0;
    Apply apply;
  };

  Apply Read(pb::AgentMessage& message);
  Apply ReadDefinitions(pb::Definitions& message);
  Apply ReadModule(uint64_t hash, std::string code);
  Apply ReadRecords(std::string bytes);
  Apply ReadCommands(std::string_view bytes);
  void CommitWithin(Clock::duration timeout) { due_ = std::min(due_, Clock::now() + timeout); }
  const std::shared_ptr<const Definitions>& FrozenDefinitions();

  Store& store_;
  WorkerPool& workers_;
  RunPointer stored_;
  Definitions definitions_;
  std::shared_ptr<const Definitions> frozen_;  // A copy that workers may read. Null until needed.

  uint64_t received_;     // The highest number that was added or already stored.
  bool is_first_ = true;  // No numbered message has been added yet.
  bool ended_;

  std::vector<PendingMessage> pending_;
  size_t bytes_ = 0;  // An estimate of the memory that the pending messages take.
  Clock::time_point due_ = Clock::time_point::max();
};

}  // namespace shaderlog::daemon
