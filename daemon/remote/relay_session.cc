#include "daemon/remote/relay_session.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "daemon/common/log.h"
#include "daemon/relay/part.h"
#include "lib/record/limits.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// These limits are above what any daemon keeps, and low enough that the run still fits in a reply.
constexpr size_t kMaxIdentityBytes = 512 * kKiB;
constexpr size_t kMaxSourceBytes = 6 * kMiB;

PreparedBatch ReadRecords(std::string_view block, const Definitions& definitions) {
  BlockDecoder decoder(block, 0);
  decoder.ReadPositions();
  decoder.ReadValues();
  return PrepareInOrder(std::move(decoder.records().batch), definitions);
}

void ReadCommands(std::string_view block, const Definitions& definitions, std::vector<Command>& commands) {
  std::vector<Command> more = DecodeCommandBlock(block);
  CheckAgainst(more, definitions);
  std::ranges::move(more, std::back_inserter(commands));
}

// Adds to `update` what makes the run `here` agree with the sender's, `source`. Records that the sender
// accepted but never sent count as lost.
void Mirror(const Run& source, const Run& here, Update& update) {
  const uint64_t arrived = here.records + update.rows();
  update.relayed->lost_daemon = source.lost_daemon + (source.records - std::min(source.records, arrived));
  if (source.filter_changes.size() > Run::kMaxFilterChanges) Fail("a run has too many changes of filter");
  if (source.filter_changes != here.filter_changes) update.relayed->filter_changes = source.filter_changes;
  std::ranges::copy_if(source.notices, std::back_inserter(update.notices),
                       [&](const Notice& notice) { return std::ranges::count(here.notices, notice) == 0; });
  update.counters = source.counters;
  if (source.state != RunState::kRunning) update.ending = source.state;
  update.said_goodbye = source.has_final_counters;
}

class RelaySession {
 public:
  RelaySession(Store& store, RunQuota& quota, Connection& connection)
      : store_(store), quota_(quota), channel_(connection.channel), token_digest_(connection.token_digest) {}

  void Run() {
    SendWelcome(channel_, store_.folder().store_id());
    for (pb::RelayMessage message; channel_.Receive(message);) {
      if (!message.has_open() && !message.has_part()) Fail("a token for writing can only send runs");
      if (const RunPointer stored = TakeOrRefuse(message)) Acknowledge(stored, message.part());
    }
  }

 private:
  // A refusal concerns one run, so the connection stays open for the others. Returns null after one.
  RunPointer TakeOrRefuse(const pb::RelayMessage& message) {
    try {
      return message.has_open() ? Open(message.open()) : Commit(message.part());
    } catch (const Error& error) {
      // The run's later parts may be on their way already, and would leave a gap.
      if (message.has_part()) open_.erase(RunId{message.part().run()});
      if (!std::exchange(has_refused_, true)) LogWarning("refusing a relayed run: {}", error.what());
      SendError(channel_, error);
      return nullptr;
    }
  }

  RunPointer Open(const pb::RunIdentity& message) {
    if (message.ByteSizeLong() > kMaxIdentityBytes)
      Fail("a run's identity is over the limit of {} bytes", kMaxIdentityBytes);
    const RunIdentity identity = FromProto(message);
    if (identity.uuid.empty()) Fail("the run has no uuid");
    CheckCaptureFilter(identity.filter);
    return quota_.Open(token_digest_, identity);
  }

  // The store refuses the part if the run has moved on, as it has if the sender has made a newer connection.
  RunPointer Commit(const pb::RelayPart& part) {
    const auto found = open_.find(RunId{part.run()});
    if (found == open_.end()) Fail("run {} isn't open on this connection", part.run());
    if (CountBlocks(part) > kMaxPartBlocks) Fail("a part is over the limit of {} blocks", kMaxPartBlocks);
    if (std::cmp_greater(part.offered_modules_size(), kMaxShaders))
      Fail("a part offers over {} modules", kMaxShaders);
    if (part.source().ByteSizeLong() > kMaxSourceBytes)
      Fail("a run's state is over the limit of {} bytes", kMaxSourceBytes);
    const StoredRun& stored = *found->second;
    Update update{.sequence = stored.sequence + 1, .relayed = Relayed{MarkFromProto(part.mark())}};
    std::shared_ptr<const Definitions> definitions = store_.DefinitionsOf(stored);
    if (part.has_definitions()) {
      const auto extended = std::make_shared<Definitions>(*definitions);
      extended->Add(FromProto(part.definitions()));
      definitions = extended;
      update.definitions = extended;
    }
    for (const std::string& block : part.commands()) ReadCommands(block, *definitions, update.commands);
    for (const std::string& block : part.records())
      update.batches.push_back(ReadRecords(block, *definitions));
    for (const pb::Module& module : part.modules())
      update.modules.push_back(store_.modules().Prepare(CheckedModule::FromProto(module)));
    if (part.has_source()) Mirror(FromProto(part.source()), stored.run, update);
    return store_.Commit(stored.run.id, update);
  }

  void Acknowledge(const RunPointer& stored, const pb::RelayPart& part) {
    // A run that wasn't relayed began in this very store, whose daemon was given its own address.
    const bool is_whole = !stored->running() || !stored->relayed;
    if (is_whole) {
      open_.erase(stored->run.id);
    } else {
      open_[stored->run.id] = stored;
    }
    pb::Reply reply;
    pb::Receipt& receipt = *reply.mutable_receipt();
    receipt.set_run(static_cast<uint64_t>(stored->run.id));
    MarkToProto(stored->relayed.value_or(RelayMark()), receipt.mutable_mark());
    receipt.set_is_whole(is_whole);
    const std::set<uint64_t> offered(part.offered_modules().begin(), part.offered_modules().end());
    for (const uint64_t hash : offered) {
      if (std::ranges::binary_search(HashesIn(stored->modules), hash) && !store_.modules().ReadIfIntact(hash))
        receipt.add_wanted_modules(hash);
    }
    channel_.Send(reply);
  }

  Store& store_;
  RunQuota& quota_;
  Channel& channel_;
  const std::string& token_digest_;
  std::map<RunId, RunPointer> open_;  // Each run as this connection last left it.
  bool has_refused_ = false;          // Only a connection's first refusal is logged.
};

}  // namespace

void ServeRelay(Store& store, RunQuota& quota, Connection& connection) {
  RelaySession(store, quota, connection).Run();
}

}  // namespace shaderlog::daemon
