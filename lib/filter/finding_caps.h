#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/filter/filter_history.h"
#include "lib/filter/suppressions.h"
#include "lib/record/batch.h"

namespace shaderlog {

// Returns whether the batch has findings or shared-access events.
bool IsFromChecks(const Batch& batch, const Definitions& definitions);

// Returns one finding, with the dispatch and the thread that it has.
FindingCount OneFinding(const SectionHeader& section, uint64_t invocation);

// Decides which findings a run keeps. Of those that no suppression matches, they are the first
// `max_findings` of each site in each command, up to kCommandsKept times as many in all. That bound starts
// afresh with each capture filter, so that `shaderlog set` makes room for more. Not thread-safe.
class FindingCaps {
 public:
  static constexpr uint64_t kCommandsKept = 64;

  // What wasn't kept. The members are those of RunCounters.
  struct Dropped {
    std::map<SiteId, FindingCount> repeats;
    std::vector<uint64_t> suppressed;

    void AddTo(RunCounters& counters) const;
  };

  // Throws a UsageError if the run's suppressions can't be read.
  explicit FindingCaps(const RunIdentity& run);

  // Returns the rows to store: all but the race check's events, and the findings that it adds to `dropped`.
  // It reads no values.
  std::vector<Row> Admit(const Batch& batch, const Definitions& definitions, const FilterHistory& filters,
                         Dropped& dropped);
  // The same for one finding.
  bool Admit(SiteId site, const SectionHeader& section, uint64_t invocation, const Definitions& definitions,
             const FilterHistory& filters, Dropped& dropped);

 private:
  struct Kept {
    uint64_t in_all = 0;
    std::map<std::optional<uint64_t>, uint64_t> by_dispatch;
  };

  // Returns the index of the first suppression that matches.
  std::optional<size_t> SuppressionOf(SiteId site, const std::string& pipeline,
                                      const Definitions& definitions);

  uint64_t max_findings_;
  std::vector<Suppression> suppressions_;
  std::map<SiteId, std::map<std::string, std::optional<size_t>>> matches_;  // By site and pipeline.
  std::map<std::pair<SiteId, uint64_t>, Kept> kept_;  // By site and FilterHistory::PeriodOf.
};

// Returns a batch of those rows.
Batch WithRows(const Batch& batch, std::span<const Row> rows);

}  // namespace shaderlog
