#include "daemon/common/connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "proto/revision.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {

Connection::Connection(Channel its_channel, std::optional<Access> access, std::string its_token_digest)
    : channel(std::move(its_channel)), remote(access), token_digest(std::move(its_token_digest)) {
  if (remote) role = remote == Access::kRead ? Role::kViewer : Role::kRelay;
}

void Connection::Dismiss() {
  dismissed = true;
  shutdown(channel.socket().get(), SHUT_RDWR);
}

void CheckProtocol(const pb::Hello& hello) {
  if (hello.protocol() == kProtocolVersion) return;
  Fail<VersionMismatch>(
      "the daemon (shaderlog {}, pid {}) speaks protocol {}, and this client (shaderlog {}) protocol {}; "
      "stop that daemon, or use the client that came with it",
      SHADERLOG_VERSION, getpid(), kProtocolVersion, Printable(hello.software().substr(0, 64)),
      hello.protocol());
}

void SendWelcome(Channel& channel, uint64_t store_id) {
  pb::Reply reply;
  reply.mutable_welcome()->set_store(store_id);
  reply.mutable_welcome()->set_revision(kProtocolRevision);
  channel.Send(reply);
}

void SendError(Channel& channel, const std::exception& error) {
  pb::Reply reply;
  pb::Error& message = *reply.mutable_error();
  message.set_text(error.what());
  if (dynamic_cast<const UsageError*>(&error) != nullptr) message.set_kind(pb::Error::BAD_REQUEST);
  if (dynamic_cast<const VersionMismatch*>(&error) != nullptr) message.set_kind(pb::Error::VERSION_MISMATCH);
  try {
    channel.Send(reply);
  } catch (const Error&) {
    // Nobody is left to tell.
  }
}

}  // namespace shaderlog::daemon
