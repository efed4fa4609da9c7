#include "daemon/query/read_ahead.h"

#include <algorithm>
#include <numeric>

namespace shaderlog::daemon {
namespace {

// A group is one task. This many blocks take far longer than handing it to a worker.
constexpr size_t kMaxGroupSize = 16;
constexpr size_t kGroupBytes = 6 * kMiB;
constexpr size_t kMinGroupsAhead = 2;
constexpr size_t kMaxGroupsAhead = 6;

size_t MostBytesOfBlock(const Definitions& definitions) {
  uint32_t words = 0;
  for (const auto& site : definitions.sites()) words = std::max(words, site->words());
  return kMaxBatchRows * (2 * sizeof(uint64_t) + sizeof(uint16_t) + sizeof(Row) + words * sizeof(uint32_t));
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

ReadAhead::ReadAhead(RunScan& scan, std::vector<BlockRef> blocks, Detail detail)
    : scan_(scan), blocks_(std::move(blocks)), detail_(detail) {
  if (blocks_.size() > 2 * kMaxGroupSize)
    group_size_ = std::min(kGroupBytes / MostBytesOfBlock(scan.definitions()), kMaxGroupSize);
}

Selection ReadAhead::Take(size_t index) {
  // The first block may be all that the caller wants.
  if (group_size_ != 0 && index != 0) {
    const size_t number = index / group_size_;
    pending_.erase(pending_.begin(), pending_.lower_bound(number));
    StartGroupsAfter(number);
    if (const auto found = pending_.find(number); found != pending_.end()) {
      std::optional<Selection> selection;
      selection.swap(found->second.Get()[index % group_size_]);
      if (selection) return std::move(*selection);
    }
  }
  return scan_.Select(blocks_[index], detail_);
}

void ReadAhead::StartGroupsAfter(size_t group) {
  WorkerPool& workers = scan_.context().workers();
  const size_t last_group = group + std::clamp(workers.size(), kMinGroupsAhead, kMaxGroupsAhead);
  next_group_ = std::max(next_group_, group + 1);
  for (; next_group_ <= last_group && next_group_ * group_size_ < blocks_.size(); ++next_group_) {
    scan_.context().CheckCancelled();
    pending_.try_emplace(next_group_, workers, Priority::kQuery,
                         [this, number = next_group_] { return ReadGroup(number); });
  }
}

ReadAhead::Group ReadAhead::ReadGroup(size_t group) const {
  const size_t first = group * group_size_;
  Group selections(std::min(group_size_, blocks_.size() - first));
  for (size_t i = 0; i < selections.size(); ++i) {
    try {
      Selection selection = scan_.SelectOrThrow(blocks_[first + i], detail_);
      selections[i] = detail_ == Detail::kValues ? Condensed(std::move(selection)) : std::move(selection);
    } catch (const Error&) {
      // Take tries again, on the thread that can tell the viewer.
    }
  }
  return selections;
}

}  // namespace shaderlog::daemon
