// An agent and a viewer for tests to play. The ones here speak to a real daemon over its socket, and throw a
// Refusal when it answers with an error. Those of local_clients.h use a store directly.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "proto/channel.h"
#include "proto/messages.h"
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

// The agent of one run, which starts with the sample definitions.
class TestAgent {
 public:
  virtual ~TestAgent() = default;

  // Gives the message the next sequence number.
  void Send(pb::AgentMessage message);
  template <typename Body>
  void Send(const Body& body) {
    Send(MessageOf(body));
  }
  // Sends a dispatch's command, and then `count` flood records.
  void Dispatch(uint64_t dispatch, uint32_t count);
  // Returns once all that was sent is committed.
  virtual void Sync() = 0;
  void Finish(const RunCounters& counters = {});
  // Sends a whole run of `dispatches` dispatches with `records` each.
  void Play(uint64_t dispatches, uint32_t records);

  uint64_t sent = 0;

 private:
  virtual void Deliver(pb::AgentMessage& message) = 0;
};

// Destroying it is what a program's death looks like to the daemon.
class SocketAgent : public TestAgent {
 public:
  // Numbers its messages from where the daemon says that it has got to.
  SocketAgent(const std::string& socket, const RunIdentity& identity, int shared_memory = -1);

  void Sync() override;

  Channel channel;
  pb::Welcome welcome;
  uint64_t acknowledged = 0;

 private:
  void Deliver(pb::AgentMessage& message) override;
};

// The replies to one request.
struct Answer {
  // Throws if records come ahead of their run or their definitions.
  void Add(Reply reply);

  std::vector<Run> runs;
  std::map<RunId, Definitions> definitions;
  std::vector<Record> records;
  std::vector<Notice> notices;
  std::vector<uint64_t> counts;
  std::optional<uint64_t> position;
  std::vector<std::pair<uint64_t, uint64_t>> dispatches;  // Each with its number of records.
  Usage usage;
  std::vector<AnalysisResult> results;
  std::string file;
  DaemonStatus status{};
  bool ended = false;
};

class TestViewer {
 public:
  virtual ~TestViewer() = default;

  // A tail is told to finish at once, so its answer has what is committed by now.
  virtual Answer Ask(const Request& request) = 0;

  Answer Query(const Terms& terms = {}) { return Ask(QueryRequest{terms}); }
  Answer AskCount(const Terms& terms) { return Ask(QueryRequest{.filter = terms, .count_only = true}); }
  uint64_t Count(const Terms& terms = {}) { return AskCount(terms).counts.at(0); }
  Answer Dispatches(const Terms& terms = {}) { return Ask(ListRequest{ListRequest::kDispatches, terms}); }
  std::vector<Run> Runs() { return Ask(ListRequest{ListRequest::kRuns}).runs; }
};

class SocketViewer : public TestViewer {
 public:
  explicit SocketViewer(const std::string& socket);

  Answer Ask(const Request& request) override;
  void Send(const Request& request);
  // Adds one reply to `answer`.
  void Receive(Answer& answer);
  // Ends the tail that is running.
  void FinishTail(Answer& answer);

  std::vector<Run> Settle(const std::string& launch = "") { return Ask(SettleRequest{launch}).runs; }
  std::vector<Run> Delete(const Terms& terms) { return Ask(DeleteRequest{terms}).runs; }
  DaemonStatus Status() { return Ask(StatusRequest{}).status; }

  Channel channel;
  pb::Welcome welcome;
};

}  // namespace shaderlog::daemon
