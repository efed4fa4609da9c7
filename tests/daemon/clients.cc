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

void AddRecords(const pb::Records& records, Answer& answer) {
  if (std::ranges::count(answer.runs, RunId{records.run()}, &Run::id) == 0)
    Fail("records came ahead of their run");
  const Batch batch = DecodeBatch(records.batch());
  CheckAgainst(batch, answer.definitions[records.run()]);
  std::ranges::move(
      ToRecords(batch, {records.positions().data(), static_cast<size_t>(records.positions_size())}),
      std::back_inserter(answer.records));
}

void AddDispatches(const pb::Dispatches& dispatches, Answer& answer) {
  int index = 0;
  for (const Command& command : DecodeCommands(dispatches.commands())) {
    answer.dispatches.emplace_back(command.origin.dispatch.value_or(0), dispatches.records().at(index++));
  }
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

FakeAgent::FakeAgent(const std::string& socket, const RunIdentity& identity, int shared_memory)
    : channel(Connect(socket)) {
  pb::Hello hello;
  ToProto(identity, hello.mutable_run());
  welcome = Greet(channel, hello, shared_memory);
  sent = acknowledged = welcome.committed();
  channel.Send(MessageOf(SampleList()));
}

void FakeAgent::Send(pb::AgentMessage message) {
  // Unread acknowledgements would in the end block the daemon.
  for (pb::Reply reply; acknowledged + 64 < sent && channel.Receive(reply, Clock::now());) {
    if (reply.has_error()) throw Refusal(reply.error());
    acknowledged = reply.committed();
  }
  message.set_sequence(++sent);
  channel.Send(message);
}

void FakeAgent::Dispatch(uint64_t dispatch, uint32_t count) {
  Send(std::vector{SampleCommand(dispatch)});
  for (uint32_t first = 0; first < count; first += kMaxBatchRows) {
    Send(Flood(dispatch, std::min(kMaxBatchRows, count - first), first));
  }
}

void FakeAgent::Sync() {
  while (acknowledged < sent) acknowledged = ReceiveReply(channel).committed();
}

void FakeAgent::Finish(const RunCounters& counters) {
  Send(Goodbye(counters));
  Sync();
}

pb::Request QueryRequest(const Terms& terms, pb::Query::Order order, std::optional<uint64_t> last) {
  pb::Request request;
  EachToProto(terms, request.mutable_query()->mutable_filter());
  request.mutable_query()->set_order(order);
  if (last) request.mutable_query()->set_last(*last);
  return request;
}

pb::Request TailRequest(const Terms& terms, uint64_t last) {
  pb::Request request;
  EachToProto(terms, request.mutable_tail()->mutable_filter());
  request.mutable_tail()->set_last(last);
  return request;
}

pb::Listing ListingOf(const Terms& terms) {
  pb::Listing listing;
  EachToProto(terms, listing.mutable_filter());
  return listing;
}

FakeViewer::FakeViewer(const std::string& socket) : channel(Connect(socket)), welcome(Greet(channel, {})) {}

void FakeViewer::Receive(Answer& answer) {
  const pb::Reply reply = ReceiveReply(channel);
  answer.ended = reply.has_end();
  if (reply.has_run()) answer.runs.push_back(FromProto(reply.run()));
  if (reply.has_definitions()) {
    answer.definitions[reply.definitions().run()].Add(FromProto(reply.definitions().definitions()));
  }
  if (reply.has_records()) AddRecords(reply.records(), answer);
  if (reply.has_count()) answer.counts.push_back(reply.count());
  if (reply.has_position()) answer.position = reply.position();
  if (reply.has_dispatches()) AddDispatches(reply.dispatches(), answer);
  if (reply.has_usage()) answer.usage = reply.usage();
  if (reply.has_status()) answer.status = reply.status();
  if (reply.has_notice()) answer.notices.push_back(FromProto(reply.notice()));
}

Answer FakeViewer::Ask(const pb::Request& request) {
  channel.Send(request);
  Answer answer;
  while (!answer.ended) Receive(answer);
  return answer;
}

void FakeViewer::Control(pb::TailControl control) {
  pb::Request request;
  request.set_tail_control(control);
  channel.Send(request);
}

void FakeViewer::FinishTail(Answer& answer) {
  Control(pb::FINISH);
  while (!answer.ended) Receive(answer);
}

Answer FakeViewer::AskCount(const Terms& terms) {
  pb::Request request = QueryRequest(terms);
  request.mutable_query()->set_count_only(true);
  return Ask(request);
}

Answer FakeViewer::Dispatches(const Terms& terms) {
  pb::Request request;
  *request.mutable_list_dispatches() = ListingOf(terms);
  return Ask(request);
}

std::vector<Run> FakeViewer::Runs() {
  pb::Request request;
  request.mutable_list_runs();
  return Ask(request).runs;
}

std::vector<Run> FakeViewer::Settle(const std::string& launch) {
  pb::Request request;
  request.set_settle(launch);
  return Ask(request).runs;
}

std::vector<Run> FakeViewer::Delete(const Terms& terms) {
  pb::Request request;
  *request.mutable_delete_runs() = ListingOf(terms);
  return Ask(request).runs;
}

pb::Status FakeViewer::Status() {
  pb::Request request;
  request.mutable_status();
  return Ask(request).status;
}

}  // namespace shaderlog::daemon
