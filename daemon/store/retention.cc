#include "daemon/store/retention.h"

#include <unistd.h>

#include <algorithm>

#include "daemon/log.h"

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

void Retention::MakeRoom(uint64_t bytes) {
  if (disk_bytes() + bytes <= limits_.max_bytes) return;
  for (const Candidate& candidate : OldestFirst(runs_.Read())) {
    // Going a little further than needed makes this list a rare cost.
    if (disk_bytes() + bytes + limits_.segment_bytes() / 4 <= limits_.max_bytes) break;
    EvictFirstSegment(candidate.run);
  }
}

void Retention::Sweep() {
  MakeRoom(0);
  if (limits_.max_age) {
    const Timestamp now = Now();
    for (const Candidate& candidate : OldestFirst(runs_.Read())) {
      if (!limits_.IsTooOld(candidate.modified, now)) break;
      EvictFirstSegment(candidate.run);
    }
  }
  if (runs_.totals().runs > std::min(kMaxEmptiedRuns, limits_.max_runs)) ForgetOldRuns();
}

void Retention::Delete(const StoredRun& stored) {
  const RunId id = stored.run.id;
  unlink(folder_.JournalPath(id).c_str());
  for (const Segment& segment : stored.segments) unlink(folder_.SegmentPath(id, segment.number).c_str());
  TryCatalog([&] { catalog_.RemoveRun(id); });
  runs_.Erase(id);
}

void Retention::EvictFirstSegment(RunId id) {
  StoredRun stored = *runs_.Find(id);
  const uint64_t number = stored.segments.front().number;
  stored.segments.erase(stored.segments.begin());
  const bool was_last = stored.segments.empty();
  if (was_last) stored.journal = {};
  // Readers learn of it before they can miss a block.
  const RunPointer published = runs_.Publish(std::move(stored));
  TryCatalog([&] { was_last ? catalog_.RemoveContents(*published) : catalog_.RemoveSegment(id, number); });
  if (was_last) unlink(folder_.JournalPath(id).c_str());
  unlink(folder_.SegmentPath(id, number).c_str());
}

void Retention::ForgetOldRuns() {
  std::vector<RunPointer> newest_first = runs_.Read().runs;
  std::ranges::reverse(newest_first);
  uint64_t listed = 0;
  uint64_t emptied = 0;
  for (const RunPointer& pointer : newest_first) {
    const StoredRun& stored = *pointer;
    const bool is_surplus =
        listed >= limits_.max_runs || (stored.segments.empty() && ++emptied > kMaxEmptiedRuns);
    if (is_surplus && !stored.running()) {
      Delete(stored);
    } else {
      ++listed;
    }
  }
}

}  // namespace shaderlog::daemon
