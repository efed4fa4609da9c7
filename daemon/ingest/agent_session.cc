#include "daemon/ingest/agent_session.h"

#include <algorithm>
#include <array>

#include "daemon/common/log.h"
#include "daemon/ingest/ingestor.h"
#include "daemon/ingest/salvage.h"
#include "lib/record/limits.h"
#include "proto/convert.h"
#include "proto/revision.h"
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

void Welcome(Channel& channel, const Store& store, const StoredRun& stored, bool reads_outbox) {
  pb::Reply reply;
  reply.mutable_welcome()->set_store(store.folder().store_id());
  reply.mutable_welcome()->set_run(static_cast<uint64_t>(stored.run.id));
  reply.mutable_welcome()->set_committed(stored.sequence);
  reply.mutable_welcome()->set_reads_outbox(reads_outbox);
  SendIfThere(channel, reply);
}

// The first release hangs up on anything else.
bool FirstReleaseKnows(const FilterChange& change) {
  constexpr auto kFilters = std::to_array<std::string_view>(
      {"dispatch", "submit", "frame", "thread", "global", "workgroup", "local", "pixel", "instance", "stage",
       "entry", "shader", "label", "site", "level"});
  return change.mode <= FilterChange::Mode::kOff && RevisionFor(change.filter).number == 0 &&
         std::ranges::all_of(change.filter, [&](const FilterTerm& term) {
           return std::ranges::count(kFilters, term.name) != 0;
         });
}

void ForwardFilterChanges(Channel& channel, RunClaims::Claim& claim, AgentCapabilities agent) {
  for (const auto& [change, is_repeat] : claim.TakeFilterChanges()) {
    if (is_repeat && !agent.takes_probes) continue;
    if ((!agent.can_decline && !FirstReleaseKnows(change)) || (change.probes && !agent.takes_probes)) {
      claim.Decline(change.request,
                    "its agent is too old for that; start the program again with this version");
      continue;
    }
    pb::Reply reply;
    ToProto(change, reply.mutable_steer());
    reply.set_request(change.request);
    SendIfThere(channel, reply);
  }
}

// Commits and acknowledges messages. It ends only by throwing.
void ReceiveMessages(Channel& channel, Ingestor& ingestor, RunClaims::Claim& claim, AgentCapabilities agent) {
  pb::AgentMessage message;
  CommitLimit limit;
  pb::Reply acknowledgement;
  acknowledgement.set_committed(ingestor.stored().sequence);
  while (true) {
    ingestor.CommitOnError([&] {
      while (!ingestor.full(limit.bytes()) &&
             channel.Receive(message, ingestor.due(), claim.doorbell().fd())) {
        if (message.has_declined())
          claim.Decline(message.declined().request(), message.declined().reason().substr(0, kMaxTextBytes));
        if (message.has_working()) claim.NoteWorking(message.working());
        ingestor.Add(message);
      }
    });
    const bool is_full = ingestor.full(limit.bytes());
    const Clock::time_point start = Clock::now();
    ingestor.StartCommit();
    limit.NoteCommit(is_full, Clock::now() - start);
    ForwardFilterChanges(channel, claim, agent);
    if (ingestor.stored().sequence == acknowledgement.committed()) continue;
    acknowledgement.set_committed(ingestor.stored().sequence);
    SendIfThere(channel, acknowledgement);
  }
}

}  // namespace

void ServeAgent(Store& store, WorkerPool& workers, RunClaims& claims, Connection& connection,
                const RunIdentity& identity, uint32_t pid, AgentCapabilities capabilities) {
  RunClaims::Claim claim(claims, identity.uuid, &connection);
  if (UniqueFd memory = connection.channel.TakeAttachment()) claim.memory() = std::move(memory);
  const bool reads_outbox = IsSealedMemory(claim.memory());
  Ingestor ingestor(store, workers, store.OpenRun(identity, IdentifyProcess(pid)),
                    reads_outbox ? &claim.memory() : nullptr);
  LogDebug("pid {} writes to run {}", pid, static_cast<uint64_t>(ingestor.stored().run.id));
  Welcome(connection.channel, store, ingestor.stored(), reads_outbox);
  try {
    ReceiveMessages(connection.channel, ingestor, claim, capabilities);
  } catch (const Disconnected&) {
    const auto may_come_back = [&] {
      return connection.dismissed ||
             (claim.memory() ? IsInUse(claim.memory(), pid) : capabilities.reconnects);
    };
    if (ingestor.stored().running() && may_come_back()) return;
    Salvage(store, workers, ingestor.stored().run.id, std::exchange(claim.memory(), {}));
  }
}

}  // namespace shaderlog::daemon
