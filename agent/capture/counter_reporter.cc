#include "agent/capture/counter_reporter.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog::agent {

void CounterReporter::SetProgress(SubmitProgress progress) {
  const MutexLock lock(mutex_);
  SHADERLOG_ASSERT(progress.submits >= counters_.submits && progress.dispatches >= counters_.dispatches);
  counters_.dispatches = progress.dispatches;
  counters_.submits = progress.submits;
  counters_.frames = progress.frames;
  counters_.unfinished_submits = std::move(progress.unfinished_submits);
  counters_.drained_submits = progress.drained_submits;
  SendIfChanged();
}

void CounterReporter::CountDropped(uint64_t records) {
  const MutexLock lock(mutex_);
  counters_.lost_agent += records;
  SendIfChanged();
}

void CounterReporter::CountOverflow(uint64_t entries, uint64_t text_bytes) {
  const MutexLock lock(mutex_);
  counters_.lost_entries += entries;
  counters_.lost_text_bytes += text_bytes;
  SendIfChanged();
}

void CounterReporter::NoteUncountedLoss() {
  const MutexLock lock(mutex_);
  counters_.uncounted_loss = true;
  SendIfChanged();
}

void CounterReporter::CountGpuLoss(uint64_t records, uint64_t bytes, Interval submits) {
  const MutexLock lock(mutex_);
  if (counters_.lost_gpu != 0) submits.first = std::min(submits.first, counters_.overflowed_submits.first);
  counters_.overflowed_submits = submits;
  counters_.lost_gpu += records;
  // The margin covers the reserve for errors, which takes 16 KiB of a small log, and what earlier submits may
  // leave in a log.
  const uint64_t needed = counters_.buffer_bytes + bytes;
  counters_.needed_bytes = std::max(counters_.needed_bytes, needed + std::max(needed / 16, 20 * kKiB));
}

bool CounterReporter::AdmitFinding(SiteId site, const Origin& origin, const Definitions& definitions,
                                   const FilterHistory& filters) {
  FindingCaps::Dropped dropped;
  const bool is_kept = [&] {
    const MutexLock lock(caps_mutex_);
    return caps_.Admit(site, {origin}, kNoInvocation, definitions, filters, dropped);
  }();
  Count(dropped);
  return is_kept;
}

Batch CounterReporter::ApplyFindingCaps(const Batch& batch, const Definitions& definitions,
                                        const FilterHistory& filters) {
  FindingCaps::Dropped dropped;
  const std::vector<Row> rows = [&] {
    const MutexLock lock(caps_mutex_);
    return caps_.Admit(batch, definitions, filters, dropped);
  }();
  Count(dropped);
  return WithRows(batch, rows);
}

void CounterReporter::Count(const FindingCaps::Dropped& dropped) {
  const MutexLock lock(mutex_);
  dropped.AddTo(counters_);
}

RunCounters CounterReporter::Snapshot() const {
  const MutexLock lock(mutex_);
  return counters_;
}

void CounterReporter::SendIfChanged() {
  if (counters_ == sent_) return;
  sent_ = counters_;
  link_.Report(sent_);
}

}  // namespace shaderlog::agent
