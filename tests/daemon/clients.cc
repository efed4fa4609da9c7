#include "tests/daemon/clients.h"

#include <unistd.h>

#include "lib/ipc/socket.h"
#include "lib/record/batch_codec.h"
#include "proto/convert.h"

namespace shaderlog::daemon {
namespace {

pb::Welcome Greet(Channel& channel, pb::Hello hello, int attachment = -1) {
  hello.set_protocol(kProtocolVersion);
  try {
    channel.Send(hello, attachment);
  } catch (const Disconnected&) {
    // The refusal is there to be read.
  }
  return ReceiveReply(channel).welcome();
}

void AddRecords(const Records& records, Answer& answer) {
  if (std::ranges::count(answer.runs, records.run, &Run::id) == 0) Fail("records came ahead of their run");
  CheckAgainst(records.batch, answer.definitions[records.run]);
  std::ranges::move(ToRecords(records.batch, records.positions), std::back_inserter(answer.records));
}

void AddDispatches(const Dispatches& dispatches, Answer& answer) {
  if (answer.runs.empty() || answer.runs.back().id != dispatches.run) Fail("commands don't follow their run");
  for (size_t i = 0; i < dispatches.commands.size(); ++i)
    answer.dispatches.emplace_back(dispatches.commands[i].origin.dispatch.value_or(0),
                                   dispatches.records.at(i));
}

}  // namespace

Channel Connect(const std::string& socket) {
  UniqueFd connection = ConnectToDaemon(socket);
  if (!connection) throw Disconnected();
  return Channel(std::move(connection));
}

pb::Reply ReceiveReply(Channel& channel) {
  pb::Reply reply;
  if (!channel.Receive(reply, Clock::now() + std::chrono::seconds(60))) Fail("the daemon doesn't answer");
  if (reply.has_error()) throw Refusal(reply.error());
  return reply;
}

RunIdentity Identity(const std::string& uuid) {
  return {.uuid = uuid, .pid = static_cast<uint32_t>(getpid()), .program = "fake", .started = Now()};
}

pb::AgentMessage MessageOf(const DefinitionList& definitions) {
  pb::AgentMessage message;
  ToProto(definitions, message.mutable_definitions());
  return message;
}

pb::AgentMessage MessageOf(std::span<const Command> commands) {
  pb::AgentMessage message;
  EncodeCommands(commands, *message.mutable_commands());
  return message;
}

pb::AgentMessage MessageOf(const Batch& batch) {
  pb::AgentMessage message;
  EncodeBatch(batch, *message.mutable_records());
  return message;
}

pb::AgentMessage MessageOf(const RunCounters& counters) {
  pb::AgentMessage message;
  ToProto(counters, message.mutable_tally());
  return message;
}

pb::AgentMessage MessageOf(const Notice& notice) {
  pb::AgentMessage message;
  ToProto(notice, message.mutable_notice());
  return message;
}

pb::AgentMessage Goodbye(const RunCounters& counters, RunState state) {
  pb::AgentMessage message;
  message.mutable_goodbye()->set_state(static_cast<uint32_t>(state));
  ToProto(counters, message.mutable_goodbye()->mutable_tally());
  return message;
}

void TestAgent::Send(pb::AgentMessage message) {
  ++sent;
  message.set_sequence(sent);
  Deliver(message);
}

void TestAgent::Dispatch(uint64_t dispatch, uint32_t count) {
  Send(std::vector{SampleCommand(dispatch)});
  for (uint32_t first = 0; first < count; first += kMaxBatchRows) {
    Send(Flood(dispatch, std::min(kMaxBatchRows, count - first), first));
  }
}

void TestAgent::Finish(const RunCounters& counters) {
  Send(Goodbye(counters));
  Sync();
}

void TestAgent::Play(uint64_t dispatches, uint32_t records) {
  for (uint64_t dispatch = 0; dispatch < dispatches; ++dispatch) Dispatch(dispatch, records);
  Finish({.dispatches = dispatches});
}

SocketAgent::SocketAgent(const std::string& socket, const RunIdentity& identity, int shared_memory)
    : channel(Connect(socket)) {
  pb::Hello hello;
  ToProto(identity, hello.mutable_run());
  welcome = Greet(channel, hello, shared_memory);
  sent = welcome.committed();
  acknowledged = sent;
  channel.Send(MessageOf(SampleList()));
}

void SocketAgent::Deliver(pb::AgentMessage& message) {
  // Unread acknowledgements would in the end block the daemon.
  for (pb::Reply reply; acknowledged + 64 < sent && channel.Receive(reply, Clock::now());) {
    if (reply.has_error()) throw Refusal(reply.error());
    acknowledged = reply.committed();
  }
  channel.Send(message);
}

void SocketAgent::Sync() {
  while (acknowledged < sent) acknowledged = ReceiveReply(channel).committed();
}

void Answer::Add(Reply reply) {
  ended = std::holds_alternative<End>(reply);
  if (auto* run = std::get_if<Run>(&reply)) runs.push_back(std::move(*run));
  if (auto* more = std::get_if<RunDefinitions>(&reply)) definitions[more->run].Add(more->list);
  if (auto* more = std::get_if<Records>(&reply)) AddRecords(*more, *this);
  if (auto* count = std::get_if<Count>(&reply)) counts.push_back(count->records);
  if (auto* reached = std::get_if<Position>(&reply)) position = reached->value;
  if (auto* more = std::get_if<Dispatches>(&reply)) AddDispatches(*more, *this);
  if (auto* latest = std::get_if<Usage>(&reply)) usage = std::move(*latest);
  if (auto* more = std::get_if<AnalysisResults>(&reply))
    std::ranges::move(more->list, std::back_inserter(results));
  if (auto* part = std::get_if<FilePart>(&reply)) file += part->bytes;
  if (auto* latest = std::get_if<DaemonStatus>(&reply)) status = std::move(*latest);
  if (auto* notice = std::get_if<Notice>(&reply)) notices.push_back(std::move(*notice));
}

SocketViewer::SocketViewer(const std::string& socket)
    : channel(Connect(socket)), welcome(Greet(channel, {})) {}

Answer SocketViewer::Ask(const Request& request) {
  Send(request);
  if (std::holds_alternative<TailRequest>(request)) Send(TailControl::kFinish);
  Answer answer;
  while (!answer.ended) Receive(answer);
  return answer;
}

void SocketViewer::Send(const Request& request) {
  pb::Request message;
  EncodeRequest(request, message);
  const auto* import = std::get_if<ImportRequest>(&request);
  channel.Send(message, import != nullptr ? import->file : -1);
}

void SocketViewer::Receive(Answer& answer) { answer.Add(DecodeReply(ReceiveReply(channel))); }

void SocketViewer::FinishTail(Answer& answer) {
  Send(TailControl::kFinish);
  while (!answer.ended) Receive(answer);
}

}  // namespace shaderlog::daemon
