#include "daemon/server/session.h"

#include "daemon/ingest/agent_session.h"
#include "daemon/remote/relay_session.h"
#include "lib/ipc/socket.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kMaxHelloBytes = 256 * kKiB;

pb::Hello ReceiveHello(Channel& channel) {
  pb::Hello hello;
  if (!channel.Receive(hello, Clock::now() + kHelloTimeout)) {
    Fail("no hello came within {} seconds", kHelloTimeout.count());
  }
  CheckProtocol(hello);
  // A route may hold a system's whole bundle of certificates.
  if (hello.ByteSizeLong() - hello.route().trusted().size() > kMaxHelloBytes)
    Fail("a hello is over the limit of {} bytes", kMaxHelloBytes);
  return hello;
}

void ServeClient(const Services& services, Connection& connection) {
  if (connection.remote == Access::kRead) return ServeViewer(services, connection);
  if (connection.remote == Access::kWrite) return ServeRelay(services.store, services.quota, connection);

  const pid_t peer = CheckPeer(connection.channel.socket());
  const pb::Hello hello = ReceiveHello(connection.channel);
  connection.role = hello.has_run() ? Role::kAgent : Role::kViewer;
  if (!hello.has_run()) return ServeViewer(services, connection);

  const RunIdentity identity = FromProto(hello.run());
  if (identity.uuid.empty()) Fail("the run has no uuid");
  CheckCaptureFilter(identity.filter);
  if (!identity.relay_to.empty()) services.relays.Expect(identity.relay_to);
  if (hello.has_route()) services.relays.Use(FromProto(hello.route()));
  // A program in a container knows its pid only there, so the kernel's number is used.
  ServeAgent(services.store, services.workers, services.claims, connection, identity, peer,
             {hello.can_decline(), hello.reconnects(), hello.takes_probes()});
}

}  // namespace

void ServeConnection(const Services& services, Connection& connection) {
  try {
    ServeClient(services, connection);
  } catch (const StoreReplaced&) {
    // The client isn't refused. It comes back, and sends the new store all that wasn't acknowledged.
    services.reopen();
  }
}

}  // namespace shaderlog::daemon
