// An agent and a viewer that speak to a real daemon. Both throw a Refusal when it answers with an error.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/record/run.h"
#include "proto/channel.h"
#include "shaderlog.pb.h"
#include "tests/daemon/samples.h"

namespace shaderlog::daemon {

using Terms = std::vector<FilterTerm>;

class Refusal : public Error {
 public:
  explicit Refusal(const pb::Error& error) : Error(error.text()), kind(error.kind()) {}
  pb::Error::Kind kind;
};

Channel Connect(const std::string& socket);
pb::Reply ReceiveReply(Channel& channel);

RunIdentity Identity(const std::string& uuid);

// These leave the sequence number at 0.
pb::AgentMessage MessageOf(const DefinitionList& definitions);
pb::AgentMessage MessageOf(std::span<const Command> commands);
pb::AgentMessage MessageOf(const Batch& batch);
pb::AgentMessage MessageOf(const RunCounters& counters);
pb::AgentMessage MessageOf(const Notice& notice);
pb::AgentMessage Goodbye(const RunCounters& counters = {}, RunState state = RunState::kExited);

// Destroying it is what a program's death looks like to the daemon.
class FakeAgent {
 public:
  // Sends the sample definitions, and goes on from what the daemon says it has.
  FakeAgent(const std::string& socket, const RunIdentity& identity, int shared_memory = -1);

  // Gives it the next number.
  void Send(pb::AgentMessage message);
  template <typename Body>
  void Send(const Body& body) {
    Send(MessageOf(body));
  }
  // A dispatch's command, then `count` flood records.
  void Dispatch(uint64_t dispatch, uint32_t count);
  // Waits until all is acknowledged.
  void Sync();
  void Finish(const RunCounters& counters = {});

  Channel channel;
  pb::Welcome welcome;
  uint64_t sent = 0;
  uint64_t acknowledged = 0;
};

// The replies to one request. Records are checked against the runs and definitions ahead of them.
struct Answer {
  std::vector<Run> runs;
  std::map<uint64_t, Definitions> definitions;
  std::vector<Record> records;
  std::vector<Notice> notices;
  std::vector<uint64_t> counts;
  std::optional<uint64_t> position;
  std::vector<std::pair<uint64_t, uint64_t>> dispatches;  // Each with its number of records.
  pb::Usage usage;
  pb::Status status;
  bool ended = false;
};

pb::Request QueryRequest(const Terms& terms, pb::Query::Order order = pb::Query::TIME,
                         std::optional<uint64_t> last = {});
pb::Request TailRequest(const Terms& terms, uint64_t last = 0);
pb::Listing ListingOf(const Terms& terms);

class FakeViewer {
 public:
  explicit FakeViewer(const std::string& socket);

  // Adds one reply to `answer`.
  void Receive(Answer& answer);
  Answer Ask(const pb::Request& request);
  // Ends the tail that is running.
  void FinishTail(Answer& answer);
  void Control(pb::TailControl control);

  Answer Query(const Terms& terms = {}) { return Ask(QueryRequest(terms)); }
  Answer AskCount(const Terms& terms);
  uint64_t Count(const Terms& terms = {}) { return AskCount(terms).counts.at(0); }
  Answer Dispatches(const Terms& terms = {});
  std::vector<Run> Runs();
  std::vector<Run> Settle(const std::string& launch = "");
  std::vector<Run> Delete(const Terms& terms);
  pb::Status Status();

  Channel channel;
  pb::Welcome welcome;
};

}  // namespace shaderlog::daemon
