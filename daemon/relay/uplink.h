#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>

#include "daemon/relay/deliveries.h"
#include "daemon/relay/part_cutter.h"
#include "proto/channel.h"

namespace shaderlog::pb {
class RelayMessage;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

// Sends runs over one connection to a server. Every method may throw Disconnected, or the server's refusal.
// Nothing is lost then, since the next connection asks the server how far it got.
class Uplink {
 public:
  Uplink(const Store& store, Deliveries& deliveries, Channel& channel, std::function<void()> on_receipt)
      : store_(store), deliveries_(deliveries), channel_(channel), on_receipt_(std::move(on_receipt)) {}

  // Sends a few parts of what the server lacks of the run, so that other runs needn't wait long for their
  // turn.
  // Returns false if there was nothing to send.
  bool SendSome(const RunPointer& stored);
  // Frees what is kept for a run that is no longer owed.
  void Drop(RunId run) { streams_.erase(run); }
  // Takes one receipt. Returns false at the deadline, or once the descriptor `wake` is readable.
  bool Listen(Clock::time_point deadline, int wake = -1);

 private:
  struct Stream {
    uint64_t server_id = 0;
    PartCutter cutter;
  };

  // Opens the run on the server if need be. Returns null if the server needs nothing of it.
  Stream* StreamOf(const Run& run);
  void Send(RunId run, const pb::RelayMessage& message);

  const Store& store_;
  Deliveries& deliveries_;
  Channel& channel_;
  const std::function<void()> on_receipt_;
  std::map<RunId, Stream> streams_;
  std::deque<RunId> awaited_;  // The run of each receipt that is still to come, in order.
};

}  // namespace shaderlog::daemon
