#include "daemon/store/run_table.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog::daemon {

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
    for (auto entry = by_change_.upper_bound(since); entry != by_change_.end(); ++entry) {
      snapshot.runs.push_back(entry->second);
    }
  }
  std::ranges::sort(snapshot.runs, {}, [](const RunPointer& stored) { return stored->run.id; });
  return snapshot;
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
  ++totals_.runs;
  totals_.disk_bytes += stored->disk_bytes();
  totals_.marks = {std::max(totals_.marks.run, static_cast<uint64_t>(stored->run.id)),
                   std::max(totals_.marks.position, stored->last_position)};
  SHADERLOG_ASSERT(by_id_.size() == totals_.runs && by_change_.size() == totals_.runs);
  for (const Doorbell* doorbell : doorbells_) doorbell->Ring();
  return stored;
}

void RunTable::Erase(RunId id) {
  const MutexLock lock(mutex_);
  Extract(id);
}

RunPointer RunTable::Extract(RunId id) {
  auto node = by_id_.extract(id);
  if (node.empty()) return nullptr;
  by_change_.erase(node.mapped()->change);
  --totals_.runs;
  totals_.disk_bytes -= node.mapped()->disk_bytes();
  return std::move(node.mapped());
}

}  // namespace shaderlog::daemon
