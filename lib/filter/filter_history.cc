#include "lib/filter/filter_history.h"

#include <algorithm>
#include <set>

#include "lib/base/assert.h"
#include "lib/filter/selection.h"

namespace shaderlog {

FilterHistory::FilterHistory(std::span<const FilterTerm> first) {
  Add({.filter = {first.begin(), first.end()}});
}

FilterHistory::FilterHistory(const Run& run) : FilterHistory(run.identity.filter) {
  for (const FilterChange& change : run.filter_changes) Add(change);
}

void FilterHistory::Add(const FilterChange& change) {
  CheckCaptureFilter(change.filter);
  auto filter = std::make_shared<Filter>(Filter::Parse(change.filter));
  if (change.mode == FilterChange::Mode::kOff) filter->submits = {{1, 0}};
  filters_[change.submit] = std::move(filter);
}

const std::shared_ptr<const Filter>& FilterHistory::At(std::optional<uint64_t> submit) const {
  return filters_.at(PeriodOf(submit));
}

uint64_t FilterHistory::PeriodOf(std::optional<uint64_t> submit) const {
  SHADERLOG_ASSERT(!filters_.empty());
  const auto after = submit ? filters_.upper_bound(*submit) : filters_.end();
  return (after == filters_.begin() ? after : std::prev(after))->first;
}

void FilterHistory::ForgetBefore(uint64_t submit) {
  while (filters_.size() > 1 && std::next(filters_.begin())->first <= submit)
    filters_.erase(filters_.begin());
}

Batch FilterHistory::Apply(const Definitions& definitions, Batch batch) const {
  // A flood is seldom filtered, and listing its rows would take time.
  const auto passes_whole = [&](const Section& section) {
    const Filter& filter = *At(section.origin.submit);
    return !filter.TestsSites() && !filter.TestsInvocations() && MatchesOrigin(filter, section.origin);
  };
  if (std::ranges::all_of(batch.sections, passes_whole)) return batch;

  std::set<const Filter*> in_force;
  for (const Section& section : batch.sections) in_force.insert(At(section.origin.submit).get());
  const RowIndex index(batch);
  std::vector<Row> rows;
  if (in_force.size() == 1) {
    rows = SelectRows(**in_force.begin(), definitions, batch);
  } else {
    for (const Filter* filter : in_force) {
      std::ranges::copy_if(SelectRows(*filter, definitions, batch), std::back_inserter(rows),
                           [&](Row row) { return At(index.SectionOf(row).origin.submit).get() == filter; });
    }
    std::ranges::sort(rows);
  }
  if (rows.size() == batch.size()) return batch;
  BatchBuilder selected;
  selected.AppendRows(index, rows);
  return selected.Take();
}

}  // namespace shaderlog
