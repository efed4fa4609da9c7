#include "daemon/query/read_ahead.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "daemon/query/batch_memory.h"

namespace shaderlog::daemon {
namespace {

// A group is one task. This many blocks take far longer than handing it to a worker.
constexpr size_t kMaxGroupSize = 16;
constexpr size_t kMinGroupsAhead = 2;
constexpr size_t kMaxGroupsAhead = 6;

size_t MemoryOfSelection(const Selection& selection) {
  return (selection.records ? MemoryOf(selection.records->batch) : 0) + selection.rows.size() * sizeof(Row);
}

// If few rows are selected, copies them out of their block while that is still in this thread's cache.
Selection Condensed(Selection selection) {
  const auto& [records, rows] = selection;
  if (rows.empty() || rows.size() > records->batch.size() / 8) return selection;
  BatchBuilder builder(static_cast<uint32_t>(rows.size()));
  const size_t taken = builder.AppendRows(RowIndex(records->batch), rows);
  if (taken != rows.size()) return selection;
  auto condensed = std::make_shared<PlacedBatch>(PlacedBatch{builder.Take()});
  for (const Row row : rows) condensed->positions.push_back(records->positions[row]);
  selection.records = std::move(condensed);
  std::iota(selection.rows.begin(), selection.rows.end(), 0);
  return selection;
}

}  // namespace

// The budget is shared by the groups ahead, the one being taken, and what the workers are decoding.
ReadAhead::ReadAhead(RunScan& scan, std::vector<BlockRef> blocks, Detail detail, size_t budget)
    : scan_(scan),
      blocks_(std::move(blocks)),
      detail_(detail),
      group_bytes_(budget / (kMaxGroupsAhead + 2)) {}

Selection ReadAhead::Take(size_t index) {
  if (blocks_.size() <= 2 * kMaxGroupSize) return scan_.Select(blocks_[index], detail_);
  // The first block may be all that the caller wants.
  std::optional<Selection> selection = index == 0 ? std::nullopt : TakeFromGroup(index);
  if (!selection) selection = scan_.Select(blocks_[index], detail_);
  largest_bytes_ = std::max(largest_bytes_, MemoryOfSelection(*selection));
  return std::move(*selection);
}

std::optional<Selection> ReadAhead::TakeFromGroup(size_t index) {
  pending_.erase(pending_.begin(), pending_.upper_bound(index));
  const bool may_be_pending = !pending_.empty();
  StartGroupsAfter(index);
  if (!may_be_pending) return std::nullopt;
  auto& [end, task] = *pending_.begin();
  Group& group = task.Get();
  if (end - index > group.size()) return std::nullopt;
  return std::exchange(group[group.size() - (end - index)], std::nullopt);
}

void ReadAhead::StartGroupsAfter(size_t index) {
  const size_t group_size = std::min(group_bytes_ / largest_bytes_, kMaxGroupSize);
  if (group_size == 0) return;
  scan_.definitions();  // The workers need them loaded.
  WorkerPool& workers = scan_.context().workers();
  const size_t groups_ahead = std::clamp(workers.size(), kMinGroupsAhead, kMaxGroupsAhead);
  next_block_ = std::max(next_block_, index + 1);
  while (pending_.size() <= groups_ahead && next_block_ < blocks_.size()) {
    scan_.context().CheckCancelled();
    const size_t first = next_block_;
    const size_t count = std::min(group_size, blocks_.size() - first);
    next_block_ += count;
    pending_.try_emplace(next_block_, workers, Priority::kLow,
                         [this, first, count] { return ReadGroup(first, count); });
  }
}

// Blocks may be far larger than those before them, so this stops at the group's share of the budget.
ReadAhead::Group ReadAhead::ReadGroup(size_t first, size_t count) const {
  Group selections(count);
  for (size_t i = 0, bytes = 0; i < count && bytes < group_bytes_; ++i) {
    try {
      Selection selection = scan_.SelectOrThrow(blocks_[first + i], detail_);
      if (detail_ == Detail::kValues) selection = Condensed(std::move(selection));
      bytes += MemoryOfSelection(selection);
      selections[i] = std::move(selection);
    } catch (const Error&) {
      // Take tries again, on the thread that can tell the viewer.
    }
  }
  return selections;
}

}  // namespace shaderlog::daemon
