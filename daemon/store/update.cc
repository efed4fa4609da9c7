#include "daemon/store/update.h"

#include <algorithm>

#include "lib/record/batch_codec.h"

namespace shaderlog::daemon {
namespace {

void Check(const Batch& batch, const Definitions& definitions) {
  if (batch.size() == 0) Fail("a batch has no records");
  CheckAgainst(batch, definitions);
}

PreparedBatch Prepare(Batch batch, const Definitions& definitions) {
  PreparedBatch prepared{.rows = batch.size()};
  for (const Section& section : batch.sections) {
    prepared.last_dispatch = std::max(prepared.last_dispatch, section.origin.dispatch);
  }
  if (OutlinedBytes(batch) < kLargeBatchBytes) {
    prepared.small = std::make_shared<Batch>(std::move(batch));
  } else {
    prepared.large = std::make_shared<EncodedBlock>(EncodeRecordBlock(batch, definitions));
  }
  return prepared;
}

}  // namespace

PreparedBatch PrepareBatch(Batch batch, const Definitions& definitions) {
  Check(batch, definitions);
  SortByInvocation(batch);
  return Prepare(std::move(batch), definitions);
}

PreparedBatch PrepareInOrder(Batch batch, const Definitions& definitions) {
  Check(batch, definitions);
  return Prepare(std::move(batch), definitions);
}

uint64_t Update::rows() const {
  uint64_t rows = 0;
  for (const PreparedBatch& batch : batches) rows += batch.rows;
  return rows;
}

uint64_t Update::large_block_bytes() const {
  uint64_t bytes = 0;
  for (const PreparedBatch& batch : batches) bytes += batch.large ? batch.large->bytes.size() : 0;
  return bytes;
}

void AddNotice(Run& run, const Notice& notice) {
  if (run.notices.size() >= Run::kMaxNotices || std::ranges::count(run.notices, notice) != 0) return;
  const bool is_last = run.notices.size() + 1 == Run::kMaxNotices;
  run.notices.push_back(is_last ? Notice{notice.kind, "the run has too many notices to keep any more"}
                                : notice);
}

Notice ModulesLeftOut(std::string_view why) {
  return {"modules", fmt::format("some shaders' modules aren't stored: {}", why)};
}

void ApplyUpdate(const Update& update, StoredRun& stored) {
  Run& run = stored.run;
  ++stored.commit;
  stored.committed_at = Now();
  stored.sequence = std::max(stored.sequence, update.sequence);
  if (update.definitions) {
    if (!stored.definitions || update.definitions->shaders().size() != stored.definitions->shaders().size())
      stored.modules = ModulesOf(run.identity, *update.definitions);
    stored.definitions = update.definitions;
  }
  for (const Command& command : update.commands) {
    stored.submitted = std::max(stored.submitted, command.origin.dispatch.value_or(0) + 1);
  }
  if (update.follows_gap) {
    stored.has_gap = true;
    AddNotice(
        run,
        {"loss",
         "the run's beginning, or part of it, is elsewhere: it went to another store, or to one that has "
         "since lost it"});
  }
  for (const Notice& notice : update.notices) AddNotice(run, notice);
  for (const FilterChange& change : update.filter_changes) AddFilterChange(run, change);
  if (const std::optional<Relayed>& relayed = update.relayed) {
    stored.relayed = relayed->mark;
    if (relayed->lost_daemon) run.lost_daemon = *relayed->lost_daemon;
    if (relayed->filter_changes) run.filter_changes = *relayed->filter_changes;
  }
  if (update.counters) run.counters = *update.counters;
  if (update.ending) run.state = *update.ending;
  // The agent's final counters include any records that went to another store, so they don't describe this
  // one.
  if (update.said_goodbye) run.has_final_counters = !stored.has_gap;
  if (!update.said_goodbye && !run.has_final_counters) {
    run.counters.dispatches = std::max(run.counters.dispatches, stored.submitted);
  }
}

}  // namespace shaderlog::daemon
