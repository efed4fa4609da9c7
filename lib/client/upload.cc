#include "lib/client/upload.h"

#include "lib/client/client.h"
#include "lib/ipc/socket.h"
#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::client {

Upload::Upload(const std::string& socket, const RunIdentity& identity) : channel_(ConnectToDaemon(socket)) {
  if (!channel_.socket()) throw DaemonGone();
  pb::Hello hello;
  hello.set_protocol(kProtocolVersion);
  hello.set_software(SHADERLOG_VERSION);
  ToProto(identity, hello.mutable_run());
  channel_.Send(hello);
  while (!run_) ReceiveReply(Channel::kNever);
}

void Upload::Send(const DefinitionList& definitions) {
  pb::AgentMessage message;
  ToProto(definitions, message.mutable_definitions());
  Send(message);
}

void Upload::Send(const Command& command) {
  pb::AgentMessage message;
  std::span commands(&command, 1);
  EncodeCommands(commands, *message.mutable_commands());
  Send(message);
}

void Upload::Send(const Batch& batch) {
  pb::AgentMessage message;
  EncodeBatch(batch, *message.mutable_records());
  Send(message);
}

RunId Upload::Finish(const RunCounters& counters) {
  pb::AgentMessage message;
  message.mutable_goodbye()->set_state(static_cast<uint32_t>(RunState::kExited));
  ToProto(counters, message.mutable_goodbye()->mutable_tally());
  Send(message);
  while (committed_ < sent_) ReceiveReply(Channel::kNever);
  return *run_;
}

void Upload::Send(pb::AgentMessage& message) {
  // Acknowledgements that nobody reads would stall the daemon.
  while (ReceiveReply(Clock::now())) continue;
  ++sent_;
  message.set_sequence(sent_);
  channel_.Send(message);
}

bool Upload::ReceiveReply(Clock::time_point deadline) try {
  pb::Reply reply;
  if (!channel_.Receive(reply, deadline)) return false;
  if (reply.has_error()) Fail("the daemon refuses: {}", reply.error().text());
  if (reply.has_welcome()) run_ = RunId{reply.welcome().run()};
  committed_ = std::max(committed_, reply.committed());
  return true;
} catch (const Disconnected&) {
  throw DaemonGone();
}

}  // namespace shaderlog::client
