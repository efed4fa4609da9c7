#include "daemon/store/run_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

namespace shaderlog::daemon {
namespace {

BlockRef JournalRef(size_t index, size_t rows, const Bounds& bounds) {
  BlockRef block{.rows = static_cast<uint32_t>(rows), .place = {index}};
  std::copy_n(bounds.ranges.begin(), kSortFieldCount, block.bounds.ranges.begin());
  return block;
}

void AddJournalRecords(const StoredRun& stored, Interval wanted, std::vector<BlockRef>& blocks) {
  for (size_t i = 0; i < stored.journal.records.size(); ++i) {
    const auto& [batch, positions] = *stored.journal.records[i];
    if (positions.back() < wanted.first || positions.front() > wanted.last) continue;
    Bounds bounds = BoundsOf(batch, *stored.definitions);
    bounds[Field::kPosition] = {positions.front(), positions.back()};
    blocks.push_back(JournalRef(i, batch.size(), bounds));
  }
}

void AddJournalCommands(const StoredRun& stored, std::vector<BlockRef>& blocks) {
  for (size_t i = 0; i < stored.journal.commands.size(); ++i) {
    const std::vector<Command>& commands = *stored.journal.commands[i];
    blocks.push_back(JournalRef(i, commands.size(), BoundsOf(commands)));
  }
}

void KeepHighest(const KeyRange& keys, uint64_t limit, std::vector<BlockRef>& blocks) {
  const auto key_of = [&](const BlockRef& block) { return LastKey(keys.order, block.bounds); };
  std::erase_if(
      blocks, [&](const BlockRef& block) { return key_of(block) < keys.first || key_of(block) > keys.last; });
  std::ranges::sort(blocks, std::greater(), key_of);
  if (blocks.size() > limit) blocks.resize(limit);
}

}  // namespace

const std::shared_ptr<const Definitions>& RunReader::definitions() {
  if (!definitions_) definitions_ = store_.DefinitionsOf(*stored_);
  return definitions_;
}

std::vector<BlockRef> RunReader::FindBlocks(BlockSearch search) const {
  const Interval wanted = search.positions;
  // The catalog may since have gained later blocks, and the journal's contents with them.
  search.positions.last = std::min(wanted.last, stored_->LastInSegments(search.kind));
  // The catalog may also still list evicted blocks: for a moment, or for longer if the disk is full.
  if (search.kind == BlockKind::kRecords)
    search.positions.first = std::max(wanted.first, stored_->last_evicted() + 1);
  std::vector<BlockRef> blocks;
  if (search.positions.first <= search.positions.last && !stored_->segments.empty())
    blocks = store_.FindBlocks(stored_->run.id, search);
  std::erase_if(blocks,
                [&](const BlockRef& block) { return block.segment < stored_->segments.front().number; });
  if (search.kind == BlockKind::kRecords) {
    AddJournalRecords(*stored_, wanted, blocks);
  } else {
    AddJournalCommands(*stored_, blocks);
  }
  if (search.last_keys && !stored_->journal.records.empty())
    KeepHighest(*search.last_keys, search.limit, blocks);
  return blocks;
}

Selection RunReader::ReadRecords(const BlockRef& block, Detail detail, const RowChooser& choose) {
  if (block.segment == 0) {
    const auto& records = stored_->journal.records.at(block.place.offset);
    return {records, choose(records->batch)};
  }
  std::string bytes;
  const Entry entry = ReadEntry(block, bytes);
  BlockDecoder decoder(entry.payload, entry.base);
  CheckAgainst(decoder.records().batch, *definitions());
  std::vector<Row> rows = choose(decoder.records().batch);
  if (rows.empty()) return {};
  if (detail >= Detail::kPositions) decoder.ReadPositions();
  if (detail >= Detail::kValues) decoder.ReadValues();
  return {std::make_shared<PlacedBatch>(std::move(decoder.records())), std::move(rows)};
}

std::vector<Command> RunReader::ReadCommands(const BlockRef& block) const {
  if (block.segment == 0) return *stored_->journal.commands.at(block.place.offset);
  std::string bytes;
  return DecodeCommandBlock(ReadEntry(block, bytes).payload);
}

std::string RunReader::ReadEncoded(const BlockRef& block) const {
  std::string bytes;
  return std::string(ReadEntry(block, bytes).payload);
}

Entry RunReader::ReadEntry(const BlockRef& block, std::string& bytes) const {
  const std::string path = store_.folder().SegmentPath(stored_->run.id, block.segment);
  try {
    bytes = ReadAt(OpenFile(path, O_RDONLY), block.place.offset,
                   std::min<size_t>(block.place.size, 2 * kMaxBatchBytes));
  } catch (const SystemError& error) {
    if (error.code() == ENOENT) throw Evicted();
    throw;
  }
  const std::optional<Entry> entry = ParseEntry(bytes, block.place.offset);
  if (!entry) Fail("the block at byte {} of {} fails its checksum", block.place.offset, path);
  return *entry;
}

}  // namespace shaderlog::daemon
