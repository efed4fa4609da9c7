#include "daemon/store/run_table.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

constexpr RunId kHighestRun{kAbsent};

template <typename Iterator>
void AppendRuns(Iterator entry, Iterator end, std::vector<RunPointer>& runs) {
  for (; entry != end; ++entry) runs.push_back(entry->second);
}

// Puts the oldest first, and drops repeats.
void SortRuns(std::vector<RunPointer>& runs) {
  std::ranges::sort(runs, {}, [](const RunPointer& stored) { return stored->run.id; });
  runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
}

}  // namespace

RunTable::Subscription::Subscription(const RunTable& table) : table_(table) {
  const MutexLock lock(table.mutex_);
  table.doorbells_.push_back(&doorbell_);
}

RunTable::Subscription::~Subscription() {
  const MutexLock lock(table_.mutex_);
  table_.doorbells_.remove(&doorbell_);
}

Snapshot RunTable::Read(uint64_t since) const {
  Snapshot snapshot;
  {
    const MutexLock lock(mutex_);
    snapshot = {totals_.marks, change_};
    AppendRuns(by_change_.upper_bound(since), by_change_.end(), snapshot.runs);
  }
  SortRuns(snapshot.runs);
  return snapshot;
}

Snapshot RunTable::ReadRunning() const { return ReadRecent(kAbsent, kAbsent); }

Snapshot RunTable::ReadRecent(uint64_t position, uint64_t since) const {
  Snapshot snapshot;
  {
    const MutexLock lock(mutex_);
    snapshot = {totals_.marks, change_};
    AppendRuns(running_.begin(), running_.end(), snapshot.runs);
    AppendRuns(ended_.upper_bound({position, kHighestRun}), ended_.end(), snapshot.runs);
    AppendRuns(by_change_.upper_bound(since), by_change_.end(), snapshot.runs);
  }
  SortRuns(snapshot.runs);
  return snapshot;
}

std::vector<RunPointer> RunTable::FindEndedAt(Interval positions) const {
  SHADERLOG_ASSERT(positions.first <= positions.last);
  std::vector<RunPointer> runs;
  const MutexLock lock(mutex_);
  AppendRuns(ended_.lower_bound({positions.first, RunId{}}),
             ended_.upper_bound({positions.last, kHighestRun}), runs);
  return runs;
}

std::vector<RunPointer> RunTable::FindAll(std::span<const Interval> ids) const {
  std::vector<RunPointer> runs;
  const MutexLock lock(mutex_);
  uint64_t next = 0;  // Overlapping intervals mustn't list a run again.
  std::vector<Interval> ascending(ids.begin(), ids.end());
  std::ranges::sort(ascending, {}, &Interval::first);
  for (const Interval& interval : ascending) {
    if (!runs.empty()) next = static_cast<uint64_t>(runs.back()->run.id) + 1;
    const uint64_t first = std::max(interval.first, next);
    if (first <= interval.last)
      AppendRuns(by_id_.lower_bound(RunId{first}), by_id_.upper_bound(RunId{interval.last}), runs);
  }
  return runs;
}

RunPointer RunTable::FindLatest(Interval ids) const {
  const MutexLock lock(mutex_);
  const auto after = by_id_.upper_bound(RunId{ids.last});
  if (after == by_id_.begin()) return nullptr;
  const auto& [id, stored] = *std::prev(after);
  return id >= RunId{ids.first} ? stored : nullptr;
}

Totals RunTable::totals() const {
  const MutexLock lock(mutex_);
  return totals_;
}

RunPointer RunTable::Find(RunId id) const {
  const MutexLock lock(mutex_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

RunPointer RunTable::FindByUuid(std::string_view uuid) const {
  const MutexLock lock(mutex_);
  for (const auto& [id, stored] : by_id_) {
    if (stored->run.identity.uuid == uuid) return stored;
  }
  return nullptr;
}

RunPointer RunTable::Publish(StoredRun run) {
  run.run.evicted = run.run.records - std::min(run.run.records, run.kept());
  const auto stored = std::make_shared<StoredRun>(std::move(run));
  RunPointer replaced;  // It is destroyed once the lock is released.
  const MutexLock lock(mutex_);
  replaced = Extract(stored->run.id);
  ++change_;
  stored->change = change_;
  by_id_.emplace(stored->run.id, stored);
  by_change_.emplace(stored->change, stored);
  if (stored->running()) {
    running_.emplace(stored->run.id, stored);
  } else {
    ended_.emplace(std::pair(stored->last_position, stored->run.id), stored);
  }
  ++totals_.runs;
  totals_.disk_bytes += stored->disk_bytes();
  totals_.marks = {std::max(totals_.marks.run, static_cast<uint64_t>(stored->run.id)),
                   std::max(totals_.marks.position, stored->last_position)};
  SHADERLOG_ASSERT(by_id_.size() == totals_.runs && by_change_.size() == totals_.runs);
  for (const Doorbell* doorbell : doorbells_) doorbell->Ring();
  return stored;
}

RunPointer RunTable::Erase(RunId id) {
  const MutexLock lock(mutex_);
  return Extract(id);
}

RunPointer RunTable::Extract(RunId id) {
  auto node = by_id_.extract(id);
  if (node.empty()) return nullptr;
  by_change_.erase(node.mapped()->change);
  running_.erase(id);
  ended_.erase({node.mapped()->last_position, id});
  --totals_.runs;
  totals_.disk_bytes -= node.mapped()->disk_bytes();
  return std::move(node.mapped());
}

}  // namespace shaderlog::daemon
