#include "daemon/server/intake.h"
#include "daemon/server/salvage.h"
#include "daemon/server/session.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// An agent that has gone may have left messages in the socket, so only receiving notices the end.
void SendIfThere(Channel& channel, const pb::Reply& reply) {
  try {
    channel.Send(reply);
  } catch (const Disconnected&) {
  }
}

void Welcome(Channel& channel, const Store& store, const StoredRun& stored) {
  pb::Reply reply;
  reply.mutable_welcome()->set_store(store.folder().store_id());
  reply.mutable_welcome()->set_run(static_cast<uint64_t>(stored.run.id));
  reply.mutable_welcome()->set_committed(stored.sequence);
  SendIfThere(channel, reply);
}

void ForwardMail(Channel& channel, RunClaims::Claim& claim) {
  for (const FilterChange& request : claim.TakeMail()) {
    pb::Reply reply;
    ToProto(request, reply.mutable_steer());
    SendIfThere(channel, reply);
  }
}

// Ends only by throwing.
void ReceiveMessages(Channel& channel, Ingestor& intake, RunClaims::Claim& claim) {
  pb::AgentMessage message;
  pb::Reply acknowledgement;
  acknowledgement.set_committed(intake.stored().sequence);
  while (true) {
    intake.AddAndCommit([&] {
      while (!intake.full() && channel.Receive(message, intake.due(), claim.doorbell().fd()))
        intake.Add(message);
    });
    ForwardMail(channel, claim);
    if (intake.stored().sequence == acknowledgement.committed()) continue;
    acknowledgement.set_committed(intake.stored().sequence);
    SendIfThere(channel, acknowledgement);
  }
}

}  // namespace

void ServeAgent(const Services& services, Connection& connection, const RunIdentity& identity, uint32_t pid) {
  const UniqueFd memory = connection.channel.TakeAttachment();
  RunClaims::Claim claim(services.claims, identity.uuid, connection);
  Ingestor intake(services.store, services.workers, services.store.OpenRun(identity, IdentifyProcess(pid)));
  Welcome(connection.channel, services.store, intake.stored());
  try {
    ReceiveMessages(connection.channel, intake, claim);
  } catch (const Disconnected&) {
    // An agent hangs up without a Goodbye only by dying.
    if (connection.dismissed || !intake.stored().running()) return;
    Salvage(services.store, services.workers, intake.stored().run.id, memory);
  }
}

}  // namespace shaderlog::daemon
