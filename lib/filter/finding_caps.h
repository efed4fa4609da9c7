#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>

#include "lib/filter/filter_history.h"
#include "lib/record/batch.h"

namespace shaderlog {

// Returns whether the batch has findings or shared-access events.
bool IsFromChecks(const Batch& batch, const Definitions& definitions);

// Limits a run to the first kMaxFindingsOfSite findings of each site under each of its capture filters, so
// that `shaderlog set` makes room for more. Not thread-safe.
class FindingCaps {
 public:
  using Counts = std::map<SiteId, uint64_t>;

  // The findings that share a cap.
  struct Key {
    SiteId site{};
    uint64_t period = 0;  // From FilterHistory::PeriodOf.

    auto operator<=>(const Key&) const = default;
  };

  // Returns how many of `count` new findings to keep, and adds the rest to `repeats`.
  uint64_t Admit(Key key, uint64_t count, Counts& repeats);

 private:
  std::map<Key, uint64_t> kept_;
};

// Counts the batch's findings. It reads no values.
std::map<FindingCaps::Key, uint64_t> CountFindings(const Batch& batch, const Definitions& definitions,
                                                   const FilterHistory& filters);

// Returns the records to store: all but the race check's events, and the findings that `admit` refuses. It is
// called once for each key, as FindingCaps::Admit is.
Batch WithinCaps(const Batch& batch, const Definitions& definitions, const FilterHistory& filters,
                 const std::function<uint64_t(FindingCaps::Key, uint64_t count)>& admit);

}  // namespace shaderlog
