#include "daemon/store/commit.h"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "daemon/store/append.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

constexpr uint64_t kMaxJournalCommits = 2048;
constexpr uint64_t kMaxJournalBytes = 1 * kMiB;

// Turns records and commands into the entries of one commit, merging small batches that follow each other.
class BlockWriter {
 public:
  BlockWriter(EntryWriter& entries, const Definitions& definitions)
      : entries_(entries), definitions_(definitions) {}

  void AddSmall(const Batch& batch, std::span<const uint64_t> positions) {
    const RowIndex index(batch);
    std::vector<Row> rows(batch.size());
    std::iota(rows.begin(), rows.end(), 0);
    for (size_t done = 0; done < rows.size();) {
      const size_t taken = merged_.AppendRows(index, std::span(rows).subspan(done));
      const auto taken_positions = positions.subspan(done, taken);
      positions_.insert(positions_.end(), taken_positions.begin(), taken_positions.end());
      done += taken;
      if (done < rows.size()) FlushSmall();
    }
  }

  // The block must outlive the entries.
  void AddLarge(const EncodedBlock& block, uint64_t base) {
    FlushSmall();
    Index(block, base, entries_.AddBorrowed(EntryKind::kRecords, block.bytes, base));
  }

  void AddCommands(std::span<const Command> commands, uint64_t base) {
    while (!commands.empty()) {
      const EncodedBlock block = EncodeCommandBlock(commands);
      Write(block, base);
      base += block.rows;
    }
  }

  std::vector<IndexedBlock> Finish() {
    FlushSmall();
    return std::move(blocks_);
  }

 private:
  void FlushSmall() {
    if (merged_.size() == 0) return;
    Write(EncodeRecordBlock(merged_.Take(), definitions_, positions_), 0);
    positions_.clear();
  }

  void Write(const EncodedBlock& block, uint64_t base) {
    const EntryKind kind = block.kind == BlockKind::kRecords ? EntryKind::kRecords : EntryKind::kCommands;
    Index(block, base, entries_.Add(kind, block.bytes, base));
  }

  void Index(const EncodedBlock& block, uint64_t base, EntryPlace place) {
    blocks_.push_back({block.kind, block.rows, place, block.bounds});
    Interval& positions = blocks_.back().bounds[Field::kPosition];
    positions = {base + positions.first, base + positions.last};
  }

  EntryWriter& entries_;
  const Definitions& definitions_;
  BatchBuilder merged_;
  std::vector<uint64_t> positions_;
  std::vector<IndexedBlock> blocks_;
};

bool NeedsNewSegment(const StoredRun& stored, const StoreLimits& limits) {
  if (stored.segments.empty()) return true;
  // Each segment repeats the run's definitions, so a run with many of them gets larger segments.
  const uint64_t definitions = stored.definitions->shaders().size() + stored.definitions->sites().size();
  const uint64_t full = std::clamp(definitions * kKiB, limits.segment_bytes(), limits.max_bytes / 8);
  const Segment& last = stored.segments.back();
  return last.bytes >= full || limits.IsTimeForNewSegment(last.begun, stored.committed_at);
}

bool ChangesDescription(const Update& update) {
  return !update.notices.empty() || !update.filter_changes.empty() || update.follows_gap ||
         (update.relayed && update.relayed->filter_changes);
}

bool FitsJournal(const StoredRun& stored, const Update& update, const StoreLimits& limits) {
  const Journal& journal = stored.journal;
  const auto is_small = [](const PreparedBatch& batch) { return batch.small != nullptr; };
  return !stored.unsaved && !update.definitions && !update.ending && !ChangesDescription(update) &&
         std::ranges::all_of(update.batches, is_small) &&
         journal.record_count + update.rows() < kMaxBatchRows &&
         journal.command_count + update.commands.size() < kMaxBatchRows &&
         journal.commits < kMaxJournalCommits && journal.bytes < kMaxJournalBytes &&
         !NeedsNewSegment(stored, limits);
}

void CountContents(StoredRun& stored, const Update& update, uint64_t position) {
  stored.commands += update.commands.size();
  for (const PreparedBatch& batch : update.batches) {
    SHADERLOG_ASSERT(batch.rows != 0 && (batch.small == nullptr) != (batch.large == nullptr));
    stored.run.records += batch.rows;
    position += batch.rows;
    stored.last_position = position;
    stored.last_logging_dispatch = std::max(stored.last_logging_dispatch, batch.last_dispatch);
  }
}

void WriteToJournal(const StoreFolder& folder, StoredRun& stored, const Update& update, uint64_t position) {
  SHADERLOG_ASSERT(!stored.segments.empty());  // Recovery drops a journal that follows no segment.
  Journal& journal = stored.journal;
  EntryWriter entries(journal.bytes);
  BlockWriter blocks(entries, *stored.definitions);
  blocks.AddCommands(update.commands, stored.commands);
  CountContents(stored, update, position);
  if (!update.commands.empty())
    journal.commands.push_back(std::make_shared<std::vector<Command>>(update.commands));
  for (const PreparedBatch& batch : update.batches) {
    const auto& placed = journal.records.emplace_back(
        std::make_shared<PlacedBatch>(PlacedBatch{*batch.small, PositionsAfter(position, batch.rows)}));
    blocks.AddSmall(placed->batch, placed->positions);
    position += batch.rows;
  }
  blocks.Finish();
  entries.Add(EntryKind::kProgress, EncodeProgress(stored, Form::kCompact));
  Append append(folder.JournalPath(stored.run.id), entries, nullptr);
  append.Finish();
  append.Keep();

  journal.bytes = entries.end();
  ++journal.commits;
  journal.record_count += update.rows();
  journal.command_count += update.commands.size();
  stored.segments.back().modified = stored.committed_at;
}

// Writes the journal's contents, and then the update's.
std::vector<IndexedBlock> WriteBlocks(EntryWriter& entries, const StoredRun& stored, const Update& update,
                                      uint64_t position) {
  BlockWriter blocks(entries, *stored.definitions);
  std::vector<Command> commands;
  for (const auto& list : stored.journal.commands)
    commands.insert(commands.end(), list->begin(), list->end());
  commands.insert(commands.end(), update.commands.begin(), update.commands.end());
  blocks.AddCommands(commands, stored.LastInSegments(BlockKind::kCommands));

  for (const auto& placed : stored.journal.records) blocks.AddSmall(placed->batch, placed->positions);
  for (const PreparedBatch& batch : update.batches) {
    if (batch.small) blocks.AddSmall(*batch.small, PositionsAfter(position, batch.rows));
    if (batch.large) blocks.AddLarge(*batch.large, position);
    position += batch.rows;
  }
  return blocks.Finish();
}

void WriteToSegment(const CommitTarget& target, StoredRun& stored, const Definitions& known,
                    const Update& update, uint64_t position) {
  const bool is_new = NeedsNewSegment(stored, target.limits);
  if (is_new) {
    stored.segments.push_back({.number = stored.commit,
                               .preceded_by = stored.LastInSegments(BlockKind::kRecords),
                               .begun = stored.committed_at});
  }
  Segment& segment = stored.segments.back();
  const bool restates = is_new || stored.unsaved;
  stored.unsaved = false;

  EntryWriter entries(segment.bytes);
  IndexUpdate index{.restates_definitions = restates};
  if (restates) {
    index.definitions = EncodeDefinitions(*stored.definitions, {});
  } else if (update.definitions) {
    index.definitions = EncodeDefinitions(*stored.definitions, known);
  }
  for (const std::string& list : index.definitions) entries.Add(EntryKind::kDefinitions, list);
  index.blocks = WriteBlocks(entries, stored, update, position);
  CountContents(stored, update, position);
  const bool in_full = restates || update.ending || ChangesDescription(update);
  entries.Add(EntryKind::kProgress, EncodeProgress(stored, in_full ? Form::kFull : Form::kCompact));

  segment.bytes = entries.end();
  segment.records += stored.journal.record_count + update.rows();
  segment.modified = stored.committed_at;
  index.segment = segment;
  Append append(target.folder.SegmentPath(stored.run.id, segment.number), entries, update.workers);
  target.catalog.Add(stored, index, [&] { append.Finish(); });
  append.Keep();

  if (stored.journal.bytes != 0) unlink(target.folder.JournalPath(stored.run.id).c_str());
  stored.journal = {};
}

}  // namespace

StoredRun WriteCommit(const CommitTarget& target, StoredRun stored, const Definitions& known,
                      const Update& update, uint64_t position) {
  SHADERLOG_ASSERT(stored.definitions != nullptr);
  if (FitsJournal(stored, update, target.limits)) {
    WriteToJournal(target.folder, stored, update, position);
  } else {
    WriteToSegment(target, stored, known, update, position);
  }
  return stored;
}

}  // namespace shaderlog::daemon
