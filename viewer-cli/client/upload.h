#pragma once

#include <optional>
#include <span>
#include <string>

#include "lib/record/batch.h"
#include "lib/record/command.h"
#include "lib/record/run.h"
#include "proto/channel.h"

namespace shaderlog::pb {
class AgentMessage;
}

namespace shaderlog::cli {

// Gives the daemon a new run, as an agent would. Every failure throws.
class Upload {
 public:
  Upload(const std::string& socket, const RunIdentity& identity);

  void Send(const DefinitionList& definitions);
  void Send(const Command& command);
  void Send(const Batch& batch);
  // Returns when the store has it all.
  RunId Finish(const RunCounters& counters);

 private:
  void Send(pb::AgentMessage& message);
  // Returns false if the daemon has nothing to say by the deadline.
  bool Listen(Clock::time_point deadline);

  Channel channel_;
  std::optional<RunId> run_;
  uint64_t sent_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace shaderlog::cli
