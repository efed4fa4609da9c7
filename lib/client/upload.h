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

namespace shaderlog::client {

// Sends a new run to the local daemon, as an agent would. Definitions must be sent before the commands and
// batches that refer to them. Every failure throws. Not thread-safe.
class Upload {
 public:
  Upload(const std::string& socket, const RunIdentity& identity);

  void Send(const DefinitionList& definitions);
  void Send(const Command& command);
  void Send(const Batch& batch);
  // Ends the run, and returns its id once the store has committed all of it.
  RunId Finish(const RunCounters& counters);

 private:
  void Send(pb::AgentMessage& message);
  // Reads one reply. Returns false if none comes by the deadline.
  bool ReceiveReply(Clock::time_point deadline);

  Channel channel_;
  std::optional<RunId> run_;
  uint64_t sent_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace shaderlog::client
