#include "daemon/store/run_table.h"

#include <algorithm>

namespace shaderlog::daemon {

RunTable::Watch::Watch(const RunTable& table) : table_(table) {
  const std::lock_guard lock(table_.mutex_);
  table_.doorbells_.push_back(&doorbell_);
}

RunTable::Watch::~Watch() {
  const std::lock_guard lock(table_.mutex_);
  table_.doorbells_.remove(&doorbell_);
}

Snapshot RunTable::Read(uint64_t since) const {
  std::unique_lock lock(mutex_);
  Snapshot snapshot{totals_.marks, change_};
  for (auto entry = by_change_.upper_bound(since); entry != by_change_.end(); ++entry) {
    snapshot.runs.push_back(entry->second);
  }
  lock.unlock();
  std::ranges::sort(snapshot.runs, {}, [](const RunPointer& stored) { return stored->run.id; });
  return snapshot;
}

Totals RunTable::totals() const {
  const std::lock_guard lock(mutex_);
  return totals_;
}

RunPointer RunTable::Find(RunId id) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

RunPointer RunTable::FindByUuid(std::string_view uuid) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, stored] : by_id_) {
    if (stored->run.identity.uuid == uuid) return stored;
  }
  return nullptr;
}

RunPointer RunTable::Publish(StoredRun run) {
  run.run.evicted = run.run.records - std::min(run.run.records, run.kept());
  const auto stored = std::make_shared<StoredRun>(std::move(run));
  RunPointer replaced;  // Destroyed once the lock is released.
  const std::lock_guard lock(mutex_);
  replaced = Extract(stored->run.id);
  stored->change = ++change_;
  by_id_.emplace(stored->run.id, stored);
  by_change_.emplace(stored->change, stored);
  ++totals_.runs;
  totals_.disk_bytes += stored->disk_bytes();
  totals_.marks = {std::max(totals_.marks.run, static_cast<uint64_t>(stored->run.id)),
                   std::max(totals_.marks.position, stored->last_position)};
  for (const Doorbell* doorbell : doorbells_) doorbell->Ring();
  return stored;
}

void RunTable::Erase(RunId id) {
  const std::lock_guard lock(mutex_);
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
