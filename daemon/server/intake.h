// Gathers an agent's messages into commits.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/server/services.h"

namespace shaderlog::pb {
class AgentMessage;
}

namespace shaderlog::daemon {

class Ingestor {
 public:
  // The caller holds the run's claim.
  Ingestor(Store& store, const Executor& workers, RunPointer stored);

  // Takes the message's contents, unless the store already has its number.
  // Throws if it is out of turn or malformed, though Commit may be the first to find the latter.
  void Add(pb::AgentMessage& message);
  // Stores all that was added. At a malformed message, it stores those before it, and throws.
  void Commit();
  // Runs `add`, then commits, even if that throws: what came before the trouble is good.
  void AddAndCommit(const std::function<void()>& add);

  // When to commit, unless it is full sooner.
  Clock::time_point due() const { return due_; }
  bool full() const;
  // As of the last commit.
  const StoredRun& stored() const { return *stored_; }

 private:
  // Adds one message to an update.
  struct Step {
    uint64_t sequence = 0;
    std::function<void(Update&)> apply;
  };

  std::function<void(Update&)> Read(pb::AgentMessage& message);
  std::function<void(Update&)> ReadRecords(std::string bytes);
  std::function<void(Update&)> ReadCommands(std::string_view bytes);
  void CommitWithin(Clock::duration patience) { due_ = std::min(due_, Clock::now() + patience); }
  const std::shared_ptr<const Definitions>& FrozenDefinitions();

  Store& store_;
  const Executor& workers_;
  RunPointer stored_;
  Definitions definitions_;
  std::shared_ptr<const Definitions> frozen_;  // A copy for other threads, or null until one is needed.

  uint64_t received_;
  bool is_first_ = true;
  bool ended_;

  std::vector<Step> steps_;
  size_t bytes_ = 0;
  Clock::time_point due_ = Channel::kNever;
};

}  // namespace shaderlog::daemon
