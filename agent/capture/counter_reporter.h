#pragma once

#include <cstdint>
#include <vector>

#include "agent/link/link.h"
#include "lib/base/mutex.h"
#include "lib/filter/finding_caps.h"
#include "lib/record/run.h"

namespace shaderlog::agent {

// How much work a run has submitted, and which of it may still be running.
struct SubmitProgress {
  uint64_t dispatches = 0;
  uint64_t submits = 0;
  uint64_t frames = 0;
  std::vector<uint64_t> unfinished_submits;
  uint64_t drained_submits = 0;
};

// Keeps a run's RunCounters, and sends them to the daemon when they change. Thread-safe.
class CounterReporter {
 public:
  CounterReporter(Link& link, uint64_t buffer_bytes, const RunIdentity& run = {})
      : link_(link), counters_{.buffer_bytes = buffer_bytes}, caps_(run) {}

  // Each of these four sends the counters at once.
  void SetProgress(SubmitProgress progress);
  // Counts records for which the link had no room.
  void CountDropped(uint64_t records);
  // Counts what didn't fit in one of the program's own debug buffers.
  void CountOverflow(uint64_t entries, uint64_t text_bytes);
  // Notes that records are missing, and that their number is unknown.
  void NoteUncountedLoss();

  // The rest only count. What they change is sent along with the next of those.
  //
  // Counts records of these submits that didn't fit in log memory, where they would have taken `bytes`.
  void CountGpuLoss(uint64_t records, uint64_t bytes, Interval submits);
  // These two apply the run's FindingCaps, and count what they drop. The first is for a finding of the
  // host's.
  bool AdmitFinding(SiteId site, const Origin& origin, const Definitions& definitions,
                    const FilterHistory& filters);
  Batch ApplyFindingCaps(const Batch& batch, const Definitions& definitions, const FilterHistory& filters);

  RunCounters Snapshot() const;

 private:
  void Count(const FindingCaps::Dropped& dropped);
  void SendIfChanged() REQUIRES(mutex_);

  Link& link_;
  mutable Mutex mutex_;
  RunCounters counters_ GUARDED_BY(mutex_);
  RunCounters sent_ GUARDED_BY(mutex_);
  // Every submit needs `mutex_`, so a batch is judged under another.
  Mutex caps_mutex_;
  FindingCaps caps_ GUARDED_BY(caps_mutex_);
};

}  // namespace shaderlog::agent
