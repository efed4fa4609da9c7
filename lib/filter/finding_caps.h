#pragma once

#include <cstdint>
#include <map>

#include "lib/record/batch.h"

namespace shaderlog {

// Whether the batch has findings, or events for the race check.
bool IsFromChecks(const Batch& batch, const Definitions& definitions);

// Limits a run to the first kMaxFindingsOfSite findings of each site. Not thread-safe.
class FindingCaps {
 public:
  using Counts = std::map<SiteId, uint64_t>;

  // Returns how many of `count` more findings of the site to keep, and adds the rest to `repeats`.
  // A site that has repeats is at its cap, even if it was the agent that kept its findings.
  uint64_t Admit(SiteId site, uint64_t count, Counts& repeats);

  // Returns the records to store: all but the findings that Admit refuses, and the race check's events.
  Batch Apply(const Batch& batch, const Definitions& definitions, Counts& repeats);

 private:
  Counts kept_;
};

}  // namespace shaderlog
