#include "agent/capture/traced_frame.h"

#include <algorithm>

namespace shaderlog::agent {

bool ChoosesCommands(const Filter& filter) {
  return !filter.dispatches.empty() || !filter.submits.empty() || !filter.frames.empty() ||
         !filter.frame_steps.empty() || !filter.labels.empty();
}

void TracedFrame::Restart(uint64_t submit, uint64_t frame) {
  const MutexLock lock(mutex_);
  frames_[submit] = {.first = frame};
}

bool TracedFrame::MayHold(const Origin& origin) const {
  const MutexLock lock(mutex_);
  return std::prev(frames_.upper_bound(*origin.submit))->second.Contains(*origin.frame);
}

bool TracedFrame::Concerns(const Batch& batch, const Definitions& definitions, const FilterHistory& filters) {
  const auto has_steps = [&](const ValueTable& table) { return definitions.site(table.site).step(); };
  const auto is_concerned = [&](const Section& section) {
    return TracesOneFrame(*filters.At(section.origin.submit));
  };
  return std::ranges::any_of(batch.tables, has_steps) && std::ranges::any_of(batch.sections, is_concerned);
}

Batch TracedFrame::Apply(Batch batch, const Definitions& definitions, const FilterHistory& filters) {
  if (!Concerns(batch, definitions, filters)) return batch;
  const RowIndex index(batch);
  std::vector<Row> rows;
  for (const Section& section : batch.sections) {
    const Origin& origin = section.origin;
    const bool is_concerned = TracesOneFrame(*filters.At(origin.submit));
    for (Row row = section.begin; row < section.end; ++row) {
      const bool is_step = definitions.site(index.TableOf(row).site).step() != nullptr;
      if (!is_concerned || !is_step || Choose(filters.PeriodOf(origin.submit), origin)) rows.push_back(row);
    }
  }
  BatchBuilder kept;
  kept.AppendRows(index, rows);
  return kept.Take();
}

bool TracedFrame::Choose(uint64_t period, const Origin& origin) {
  const MutexLock lock(mutex_);
  Interval& frames = frames_[period];
  // Steps of an unknown frame are kept, and end the search too.
  const uint64_t frame = origin.frame.value_or(frames.first);
  if (!frames.Contains(frame)) return false;
  frames = {frame, frame};
  return true;
}

}  // namespace shaderlog::agent
