#include "daemon/ingest/agent_session.h"

#include "daemon/common/log.h"
#include "daemon/ingest/ingestor.h"
#include "daemon/ingest/salvage.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// An agent that has gone may have left messages in the socket, so a failure to send mustn't end the session.
void SendIfThere(Channel& channel, const pb::Reply& reply) {
  try {
    channel.Send(reply);
  } catch (const Disconnected&) {
    // Receiving notices the end, after the last of those messages.
  }
}

void Welcome(Channel& channel, const Store& store, const StoredRun& stored) {
  pb::Reply reply;
  reply.mutable_welcome()->set_store(store.folder().store_id());
  reply.mutable_welcome()->set_run(static_cast<uint64_t>(stored.run.id));
  reply.mutable_welcome()->set_committed(stored.sequence);
  SendIfThere(channel, reply);
}

void ForwardFilterChanges(Channel& channel, RunClaims::Claim& claim) {
  for (const FilterChange& request : claim.TakeFilterChanges()) {
    pb::Reply reply;
    ToProto(request, reply.mutable_steer());
    SendIfThere(channel, reply);
  }
}

// Commits and acknowledges messages. It ends only by throwing.
void ReceiveMessages(Channel& channel, Ingestor& ingestor, RunClaims::Claim& claim) {
  pb::AgentMessage message;
  pb::Reply acknowledgement;
  acknowledgement.set_committed(ingestor.stored().sequence);
  while (true) {
    ingestor.AddAndCommit([&] {
      while (!ingestor.full() && channel.Receive(message, ingestor.due(), claim.doorbell().fd()))
        ingestor.Add(message);
    });
    ForwardFilterChanges(channel, claim);
    if (ingestor.stored().sequence == acknowledgement.committed()) continue;
    acknowledgement.set_committed(ingestor.stored().sequence);
    SendIfThere(channel, acknowledgement);
  }
}

}  // namespace

void ServeAgent(Store& store, WorkerPool& workers, RunClaims& claims, Connection& connection,
                const RunIdentity& identity, uint32_t pid) {
  const UniqueFd memory = connection.channel.TakeAttachment();
  RunClaims::Claim claim(claims, identity.uuid, connection);
  Ingestor ingestor(store, workers, store.OpenRun(identity, IdentifyProcess(pid)));
  LogDebug("pid {} writes to run {}", pid, static_cast<uint64_t>(ingestor.stored().run.id));
  Welcome(connection.channel, store, ingestor.stored());
  try {
    ReceiveMessages(connection.channel, ingestor, claim);
  } catch (const Disconnected&) {
    // An agent hangs up without a Goodbye only by dying.
    if (connection.dismissed || !ingestor.stored().running()) return;
    LogDebug("salvaging run {}", static_cast<uint64_t>(ingestor.stored().run.id));
    Salvage(store, workers, ingestor.stored().run.id, memory);
  }
}

}  // namespace shaderlog::daemon
