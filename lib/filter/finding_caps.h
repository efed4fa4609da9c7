#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "lib/record/batch.h"

namespace shaderlog {

// Returns whether the batch has findings or shared-access events.
bool IsFromChecks(const Batch& batch, const Definitions& definitions);

// Limits a run to the first kMaxFindingsOfSite findings of each site. Not thread-safe.
class FindingCaps {
 public:
  using Counts = std::map<SiteId, uint64_t>;

  // Returns how many of `count` new findings of the site to keep, and adds the rest to `repeats`. A site that
  // is already in `repeats` is at its cap, even if another FindingCaps admitted its findings.
  uint64_t Admit(SiteId site, uint64_t count, Counts& repeats);

 private:
  Counts kept_;
};

// Returns the records to store: all but the race check's events, and the findings that `admit` refuses. It is
// called once for each site, as FindingCaps::Admit is.
Batch WithinCaps(const Batch& batch, const Definitions& definitions,
                 const std::function<uint64_t(SiteId, uint64_t count)>& admit);

}  // namespace shaderlog
