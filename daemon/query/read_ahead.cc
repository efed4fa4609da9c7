#include "daemon/query/read_ahead.h"

#include <algorithm>
#include <numeric>
#include <thread>

namespace shaderlog::daemon {
namespace {

// A group has a thread of its own, and this many blocks take far longer than starting one.
constexpr size_t kMaxGroupSize = 16;
constexpr size_t kGroupBytes = 6 * kMiB;

size_t GroupsAhead() { return std::clamp(std::thread::hardware_concurrency(), 2U, 6U); }

size_t MostBytesOfBlock(const Definitions& definitions) {
  uint32_t words = 0;
  for (const auto& site : definitions.sites()) words = std::max(words, site->words());
  return kMaxBatchRows * (2 * sizeof(uint64_t) + sizeof(uint16_t) + sizeof(Row) + words * sizeof(uint32_t));
}

// Copies a few rows out of their block, while that is still in this thread's cache.
Selection Condensed(Selection selection) {
  const auto& [records, rows] = selection;
  if (rows.empty() || rows.size() > records->batch.size() / 8) return selection;
  BatchBuilder builder(static_cast<uint32_t>(rows.size()));
  if (builder.AppendRows(RowIndex(records->batch), rows) != rows.size()) return selection;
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
      auto& [future, group] = found->second;
      if (future.valid()) {
        scan_.CheckViewerIsThere();
        group = future.get();
      }
      if (auto selection = std::exchange(group[index % group_size_], {})) return std::move(*selection);
    }
  }
  return scan_.Select(blocks_[index], detail_);
}

void ReadAhead::StartGroupsAfter(size_t group) {
  static const size_t groups_ahead = GroupsAhead();
  next_group_ = std::max(next_group_, group + 1);
  for (; next_group_ <= group + groups_ahead && next_group_ * group_size_ < blocks_.size(); ++next_group_) {
    // With no thread to be had, it is read when it is wanted.
    pending_[next_group_].future =
        std::async(std::launch::async | std::launch::deferred, &ReadAhead::ReadGroup, this, next_group_);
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
