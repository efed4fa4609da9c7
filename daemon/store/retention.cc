#include "daemon/store/retention.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/common/log.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

struct Candidate {
  Timestamp modified = 0;
  RunId run{};
};

std::vector<Candidate> OldestFirst(const Snapshot& snapshot) {
  std::vector<Candidate> candidates;
  for (const RunPointer& stored : snapshot.runs) {
    for (const Segment& segment : stored->segments) candidates.push_back({segment.modified, stored->run.id});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::modified);
  return candidates;
}

// Files must go even when a full disk keeps the catalog from saying so. Recovery then corrects it.
template <typename Write>
void TryCatalog(const Write& write) {
  try {
    write();
  } catch (const Error& error) {
    LogWarning("{}", error.what());
  }
}

}  // namespace

void RemoveForgotten(const StoreFolder& folder, Catalog& catalog, ModuleStore& modules,
                     std::span<const RunPointer> runs) {
  for (const RunPointer& stored : runs) {
    const RunId id = stored->run.id;
    unlink(folder.JournalPath(id).c_str());
    for (const Segment& segment : stored->segments) {
      unlink(folder.SegmentPath(id, segment.number).c_str());
      // A commit may be waiting for the catalog, so each transaction is kept short.
      if (stored->segments.size() > 1) TryCatalog([&] { catalog.RemoveSegment(id, segment.number); });
    }
    TryCatalog([&] { catalog.RemoveRun(id); });
  }
  if (!runs.empty()) TryCatalog([&] { catalog.Checkpoint(); });
  modules.RemoveUnused();
}

void Retention::MakeRoom(uint64_t bytes) {
  if (folder_.is_read_only() || disk_bytes() + bytes <= limits_.max_bytes) return;
  for (const Candidate& candidate : OldestFirst(runs_.Read())) {
    // Evicting a little more than is needed means that this list is seldom made.
    if (disk_bytes() + bytes + limits_.segment_bytes() / 4 <= limits_.max_bytes) break;
    EvictFirstSegment(candidate.run);
  }
  SaveEmptied();
}

std::vector<RunPointer> Retention::Sweep() {
  MakeRoom(0);
  if (limits_.max_age) {
    const Timestamp now = Now();
    for (const Candidate& candidate : OldestFirst(runs_.Read())) {
      if (!limits_.IsTooOld(candidate.modified, now)) break;
      EvictFirstSegment(candidate.run);
    }
  }
  return Forget(FindSurplusRuns());
}

std::vector<RunPointer> Retention::Forget(std::span<const RunPointer> runs) {
  std::vector<RunPointer> forgotten;
  for (const RunPointer& stored : runs) {
    const RunPointer current = runs_.Erase(stored->run.id);
    if (!current) continue;
    modules_.Refer(current->run.id, nullptr, /*is_running=*/false);
    // The list may have the run even if it has segments, since a running run can gain new ones.
    is_emptied_saved_ &= emptied_.disk_bytes() == 0;
    forgotten.push_back(current);
  }
  SaveEmptied();
  return forgotten;
}

void Retention::EvictFirstSegment(RunId id) {
  const RunPointer current = runs_.Find(id);
  SHADERLOG_ASSERT(current && !current->segments.empty());
  StoredRun stored = *current;
  const uint64_t number = stored.segments.front().number;
  LogDebug("evicting segment {} of run {}", number, static_cast<uint64_t>(id));
  stored.segments.erase(stored.segments.begin());
  const bool was_last = stored.segments.empty();
  if (was_last) stored.journal = {};
  if (was_last && !stored.running()) stored.modules = nullptr;
  // Publishing comes first, so a reader that finds a block missing can see that it was evicted.
  const RunPointer published = runs_.Publish(std::move(stored));
  if (was_last) {
    is_emptied_saved_ = false;
    TryCatalog([&] { catalog_.RemoveContents(*published); });
    unlink(folder_.JournalPath(id).c_str());
  } else {
    TryCatalog([&] { catalog_.RemoveSegment(id, number); });
  }
  unlink(folder_.SegmentPath(id, number).c_str());
  modules_.Follow(*published);
  modules_.RemoveUnused();
}

std::vector<RunPointer> Retention::FindSurplusRuns() const {
  std::vector<RunPointer> surplus;
  if (runs_.totals().runs <= std::min(kMaxEmptiedRuns, limits_.max_runs)) return surplus;
  std::vector<RunPointer> newest_first = runs_.Read().runs;
  std::ranges::reverse(newest_first);
  uint64_t listed = 0;
  uint64_t emptied = 0;
  for (const RunPointer& pointer : newest_first) {
    const StoredRun& stored = *pointer;
    const bool is_emptied = stored.segments.empty();
    if (is_emptied) ++emptied;
    const bool is_surplus = listed >= limits_.max_runs || (is_emptied && emptied > kMaxEmptiedRuns);
    if (is_surplus && !stored.running()) {
      surplus.push_back(pointer);
    } else {
      ++listed;
    }
  }
  return surplus;
}

void Retention::SaveEmptied() {
  if (!is_emptied_saved_) is_emptied_saved_ = emptied_.Save(runs_.Read().runs);
}

}  // namespace shaderlog::daemon
