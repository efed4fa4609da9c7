#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "daemon/relay/deliveries.h"
#include "daemon/relay/part_cutter.h"
#include "proto/channel.h"

namespace shaderlog::pb {
class RelayMessage;
}  // namespace shaderlog::pb

namespace shaderlog::daemon {

// Sends runs over one connection to a server. Every method throws if the connection fails. Nothing is lost
// then, or when a run fails, since opening the run again asks the server how far it got.
class Uplink {
 public:
  struct Observer {
    std::function<void(RunId)> on_progress;  // The server has stored a part of the run, or has all of it.
    std::function<void(RunId, std::string)> on_failure;  // The server refuses the run, or it can't be read.
  };

  Uplink(const Store& store, Deliveries& deliveries, Channel& channel, Observer observer)
      : store_(store), deliveries_(deliveries), channel_(channel), observer_(std::move(observer)) {}

  // Sends a few parts of what the server lacks of the run, so that other runs needn't wait long for their
  // turn. Returns false if there was nothing to send.
  bool SendSome(const RunPointer& stored);
  // Frees what is kept for a run that is no longer owed.
  void Drop(RunId run) { streams_.erase(run); }
  // Takes one answer. Returns false at the deadline, or once the descriptor `wake` is readable.
  bool Listen(Clock::time_point deadline, int wake = -1);

 private:
  struct Stream {
    uint64_t server_id = 0;
    PartCutter cutter;
  };

  // A message whose answer is still to come.
  struct Awaited {
    RunId run{};
    bool is_opening = false;
  };

  // Gives the run a stream, unless the server refuses it or needs nothing of it.
  void Open(const Run& run);
  // Returns false if there is no next part, or it can't be read.
  bool CutPart(const RunPointer& stored, Stream& stream, pb::RelayPart& part);
  void Send(RunId run, const pb::RelayMessage& message);
  void AwaitAnswers();

  const Store& store_;
  Deliveries& deliveries_;
  Channel& channel_;
  const Observer observer_;
  std::map<RunId, Stream> streams_;
  std::deque<Awaited> awaited_;  // In the order of sending.
};

}  // namespace shaderlog::daemon
