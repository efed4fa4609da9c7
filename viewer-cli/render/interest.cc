#include "viewer-cli/render/interest.h"

#include <algorithm>

namespace shaderlog::cli {

Interest Interest::InRecords(std::span<const FilterTerm> filter) {
  const Level lowest = Filter::Parse(filter).level.value_or(Level::kTrace);
  return {{filter.begin(), filter.end()}, lowest == Level::kTrace, lowest != Level::kFatal};
}

Interest Interest::InCommands(std::span<const FilterTerm> filter) {
  const Filter parsed = Filter::Parse(filter);
  if (parsed.TestsInvocations() || parsed.TestsSites() || parsed.TestsValues()) return InRecords(filter);
  return {{filter.begin(), filter.end()}, false, false};
}

Interest Interest::InTraces(std::span<const FilterTerm> filter) {
  return {{filter.begin(), filter.end()}, true, false};
}

bool Interest::Includes(const Notice& notice) const {
  if (notice.kind != "scope" && notice.kind != "check") return true;
  // Traces and checks share these kinds, so only a notice's subject tells them apart.
  if (notice.text.starts_with("the trace ")) return in_traces;
  if (notice.text.starts_with("races ") || notice.text.starts_with("hazards:")) return in_findings;
  return in_traces || in_findings;
}

bool Interest::MayLackRecordsOf(const CapturePeriod& period) const {
  const std::vector<Interval> submits = Filter::Parse(filter).submits;
  const auto overlaps = [&](const Interval& wanted) {
    return wanted.first <= period.submits.last && period.submits.first <= wanted.last;
  };
  if (!submits.empty() && std::ranges::none_of(submits, overlaps)) return false;
  if (period.mode != FilterChange::Mode::kFilter) return true;
  const std::vector<FilterTerm>& captured = period.filter;
  // Terms of one name are alternatives, so each that the answer has must have been captured.
  const auto is_repeated = [&](const FilterTerm& capture_term) {
    return std::ranges::count(filter, capture_term.name, &FilterTerm::name) != 0 &&
           std::ranges::all_of(filter, [&](const FilterTerm& term) {
             return term.name != capture_term.name || std::ranges::count(captured, term) != 0;
           });
  };
  return !std::ranges::all_of(captured, is_repeated);
}

}  // namespace shaderlog::cli
