#include "lib/net/dial.h"

#include "lib/net/tcp.h"
#include "lib/net/tls.h"
#include "shaderlog.pb.h"

namespace shaderlog {
namespace {

constexpr std::chrono::seconds kTimeout{10};

Channel ConnectSecurely(const Route& route, Clock::time_point deadline, int cancel) {
  UniqueFd socket = ConnectTo(HostPort::ParseServer(route.address), deadline, cancel);
  auto session = std::make_unique<TlsSession>(socket, route);
  while (const short events = session->Handshake()) {
    if (!AwaitEvents(socket.get(), events, deadline, cancel)) Fail("it doesn't answer");
  }
  return Channel(std::move(socket), std::move(session));
}

Dialled Greet(const Route& route, Access access, int cancel, pb::Reply& reply) {
  const Clock::time_point deadline = Clock::now() + kTimeout;
  Channel channel = ConnectSecurely(route, deadline, cancel);
  pb::Hello hello;
  hello.set_protocol(kProtocolVersion);
  hello.set_software(SHADERLOG_VERSION);
  hello.set_token(route.token);
  hello.set_access(static_cast<uint32_t>(access));
  channel.Send(hello);
  if (!channel.Receive(reply, deadline, cancel)) Fail("it doesn't answer");
  return {std::move(channel), reply.welcome().store(), reply.welcome().revision()};
}

}  // namespace

Dialled Dial(const Route& route, Access access, int cancel) {
  pb::Reply reply;
  try {
    Dialled dialled = Greet(route, access, cancel, reply);
    if (reply.has_welcome()) return dialled;
  } catch (const Untrusted& error) {
    Fail("refusing the server at {}: {}", route.address, error.what());
  } catch (const Error& error) {
    Fail<Unreachable>("can't reach the server at {}: {}", route.address, error.what());
  }
  if (!reply.has_error()) Fail("what listens at {} isn't a shaderlog daemon", route.address);
  Fail("the server at {} refuses: {}", route.address, reply.error().text());
}

}  // namespace shaderlog
