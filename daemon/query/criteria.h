// A request's filter, made ready for use.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "daemon/store/run_table.h"
#include "record/batch.h"
#include "record/filter.h"

namespace re2 {
class RE2;
}

namespace shaderlog::daemon {

// Which runs a filter that names none means.
enum class DefaultRuns { kLatest, kAll };

class Criteria {
 public:
  static constexpr size_t kMaxPatterns = 32;
  static constexpr size_t kMaxPatternBytes = 4096;

  // "last" means the latest run of `snapshot`, which lists them all. Throws a UsageError that names the term
  // at fault, or an Error if the filter names a run that isn't there.
  Criteria(std::span<const FilterTerm> terms, const Snapshot& snapshot, DefaultRuns default_runs);

  const Filter& filter() const { return filter_; }
  // Whether it tests nothing but the run.
  bool takes_whole_runs() const { return takes_whole_runs_; }
  // Those of the snapshot's runs that it wants.
  std::vector<RunPointer> ChooseRuns(const Snapshot& snapshot) const;

  // Keeps the rows whose message matches a pattern, if there are any. The batch has its values.
  void ApplyPatterns(const Definitions& definitions, const Batch& batch, std::vector<Row>& rows) const;

 private:
  Filter filter_;
  bool takes_whole_runs_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

}  // namespace shaderlog::daemon
