// Gathers a run's findings by site.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "lib/client/runs.h"

namespace shaderlog::client {

// The findings of one site, and of the compiler's other copies of it.
struct SiteFindings {
  SiteId site{};
  FindingCount all;
  uint64_t kept = 0;                // How many of them are records.
  std::set<std::string> pipelines;  // The debug names of those that ran it. One may be empty.
  // These are of the first record, and are empty if it was evicted.
  std::string message;
  InvocationIds ids;
};

// Returns whether the findings past the caps can be tested against a filter. Only their sites are known.
bool CountsRepeats(std::span<const FilterTerm> filter);

// Returns the findings that pass the filter for which `contents` was listed, most severe first.
std::vector<SiteFindings> GatherFindings(Client& client, const RunContents& contents,
                                         std::span<const FilterTerm> filter);

}  // namespace shaderlog::client
