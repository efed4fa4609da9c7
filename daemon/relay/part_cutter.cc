#include "daemon/relay/part_cutter.h"

#include <algorithm>
#include <numeric>

#include "daemon/common/log.h"
#include "daemon/relay/part.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// A part of this size still fits in a message after the largest block or module, or the largest run, is
// added.
constexpr size_t kFullPartBytes = 1 * kMiB;

bool IsFull(const pb::RelayPart& part) {
  return part.ByteSizeLong() >= kFullPartBytes || CountBlocks(part) >= kMaxPartBlocks;
}

std::vector<Row> AllRows(const Batch& batch) {
  std::vector<Row> rows(batch.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

bool PartCutter::Next(const RunPointer& latest, pb::RelayPart& part, bool with_modules) {
  if (!reader_) {
    if (latest->change == change_) return false;
    BeginPass(latest);
  }
  if (!lists_.empty()) {
    ToProto(lists_.front(), part.mutable_definitions());
    lists_.pop_front();
  }
  if (lists_.empty()) AddBlocks(part);
  if (!with_modules) wanted_.clear();
  // Modules come last, so that they don't delay the records, but ahead of the part that may end the run.
  if (lists_.empty() && pieces_.empty() && !IsFull(part)) {
    if (with_modules && !std::exchange(has_offered_, true)) OfferModules(part);
    AddModules(part);
    if (part.offered_modules().empty() && wanted_.empty() && !IsFull(part)) EndPass(part);
  }
  MarkToProto(mark_, part.mutable_mark());
  return true;
}

void PartCutter::Want(std::span<const uint64_t> hashes) {
  // The store has the modules of other runs too, which may not be meant for this server.
  std::ranges::copy_if(hashes, std::back_inserter(wanted_),
                       [&](uint64_t hash) { return offered_.contains(hash); });
}

void PartCutter::BeginPass(const RunPointer& stored) {
  change_ = stored->change;
  has_offered_ = false;
  RunReader& reader = reader_.emplace(store_, stored);
  if (reader.definitions() != known_) {
    std::ranges::move(reader.definitions()->Since(*known_), std::back_inserter(lists_));
    known_ = reader.definitions();
  }
  // A search returns all of the journal's lists of commands, and without positions, so those are counted
  // here.
  uint64_t last_command = stored->LastInSegments(BlockKind::kCommands);
  for (const BlockRef& block : reader.FindBlocks({BlockKind::kCommands, {mark_.commands + 1}})) {
    Interval positions = block.bounds[Field::kPosition];
    if (block.segment == 0) {
      positions = {last_command + 1, last_command + block.rows};
      last_command = positions.last;
    }
    if (positions.last > mark_.commands) pieces_.push_back({BlockKind::kCommands, block, positions});
  }
  for (const BlockRef& block : reader.FindBlocks({BlockKind::kRecords, {mark_.position + 1}}))
    pieces_.push_back({BlockKind::kRecords, block, block.bounds[Field::kPosition]});
}

void PartCutter::OfferModules(pb::RelayPart& part) {
  const std::span<const uint64_t> hashes = HashesIn(reader_->stored().modules);
  if (offered_.size() == hashes.size()) return;
  for (const uint64_t hash : hashes) {
    if (offered_.contains(hash) || !store_.modules().Has(hash)) continue;
    offered_.insert(hash);
    part.add_offered_modules(hash);
  }
}

void PartCutter::AddModules(pb::RelayPart& part) {
  for (; !wanted_.empty() && !IsFull(part); wanted_.pop_front()) {
    if (const std::optional<PackedModule> module = store_.modules().ReadIfIntact(wanted_.front()))
      ModuleToProto(*module, part.add_modules());
  }
}

void PartCutter::AddBlocks(pb::RelayPart& part) {
  while (!pieces_.empty() && !IsFull(part)) {
    const Piece piece = pieces_.front();
    pieces_.pop_front();
    try {
      if (piece.kind == BlockKind::kCommands) {
        AddCommands(piece, part);
      } else {
        AddRecords(piece, part);
      }
    } catch (const Evicted&) {
      // The end of the pass accounts for it.
    } catch (const SystemError&) {
      throw;
    } catch (const Error& error) {
      LogWarning("relaying run {} without a block: {}", static_cast<uint64_t>(reader_->stored().run.id),
                 error.what());
    }
  }
}

void PartCutter::AddCommands(const Piece& piece, pb::RelayPart& part) {
  const std::vector<Command> commands = reader_->ReadCommands(piece.block);
  const uint64_t lacking = std::min<uint64_t>(commands.size(), piece.positions.last - mark_.commands);
  std::span rest = std::span(commands).last(lacking);
  part.add_commands(EncodeCommandBlock(rest).bytes);
  mark_.commands = piece.positions.last - rest.size();
  if (!rest.empty()) pieces_.push_front(piece);
}

void PartCutter::AddRecords(const Piece& piece, pb::RelayPart& part) {
  if (piece.block.segment != 0 && piece.positions.first > mark_.position) {
    part.add_records(reader_->ReadEncoded(piece.block));
    mark_.records += piece.block.rows;
  } else {
    const auto [records, rows] = reader_->ReadRecords(piece.block, Detail::kValues, AllRows);
    const auto lacking =
        records->positions.end() - std::ranges::upper_bound(records->positions, mark_.position);
    BatchBuilder rest;
    const size_t taken = rest.AppendRows(RowIndex(records->batch), std::span(rows).last(lacking));
    part.add_records(EncodeRecordBlock(rest.Take(), *known_).bytes);
    mark_.records += taken;
    if (std::cmp_less(taken, lacking)) {
      mark_.position = records->positions[rows.size() - lacking + taken - 1];
      return pieces_.push_front(piece);
    }
  }
  mark_.position = piece.positions.last;
}

void PartCutter::EndPass(pb::RelayPart& part) {
  const StoredRun& stored = reader_->stored();
  mark_ = {std::max(mark_.position, stored.last_position), std::max(mark_.commands, stored.commands),
           stored.run.records};
  ToProto(stored.run, part.mutable_source());
  reader_.reset();
}

}  // namespace shaderlog::daemon
