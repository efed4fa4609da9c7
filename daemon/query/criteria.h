#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/store/store.h"
#include "lib/expression/expression.h"
#include "lib/record/batch.h"
#include "lib/record/filter.h"

namespace re2 {
class RE2;
}

namespace shaderlog::daemon {

// The runs that a filter selects if it names none.
enum class DefaultRuns { kLatest, kAll };

// A request's filter, parsed and compiled. Any thread may use it.
class Criteria {
 public:
  static constexpr size_t kMaxPatterns = 32;
  static constexpr size_t kMaxPatternBytes = 4096;
  static constexpr size_t kMaxConditions = 32;

  // "--run last" means the latest run that the table has now. Throws a UsageError that names the term at
  // fault, or an Error if the filter names a run that isn't there.
  Criteria(std::span<const FilterTerm> terms, const RunTable& runs, DefaultRuns default_runs);

  // Returns a copy that also rules out the levels below this one.
  Criteria FromLevel(Level level) const;

  std::span<const FilterTerm> terms() const { return terms_; }
  const Filter& filter() const { return filter_; }
  // Whether the filter tests nothing but the run.
  bool takes_whole_runs() const { return takes_whole_runs_; }
  bool Selects(const StoredRun& stored) const;
  // Returns the runs that the filter selects, oldest first.
  std::vector<RunPointer> FindRuns(const RunTable& runs) const;
  // Returns the newest of those whose id is at most `last_id`, or null.
  RunPointer FindLatestRun(const RunTable& runs, uint64_t last_id = kAbsent) const;

  // If a --where condition can't match at any site of these runs, says why.
  std::optional<std::string> FindMeaninglessCondition(const Store& store,
                                                      std::span<const RunPointer> runs) const;
  // Throws that as a UsageError.
  void CheckConditions(const Store& store, std::span<const RunPointer> runs) const;

  // Keeps the rows that pass --where and --grep. If the filter has either, the batch must have its values.
  void TestValues(const Definitions& definitions, const Batch& batch, std::vector<Row>& rows) const;

 private:
  std::span<const Interval> run_ids() const;

  std::vector<FilterTerm> terms_;
  Filter filter_;
  bool takes_whole_runs_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
  std::vector<Expression> conditions_;
};

// A request's filter, applied to the store as it is now.
struct Scope {
  // Throws as Criteria's constructor does.
  Scope(const Store& store, std::span<const FilterTerm> terms, DefaultRuns default_runs)
      : criteria(terms, store.runs(), default_runs), runs(criteria.FindRuns(store.runs())) {}

  const Criteria criteria;
  const std::vector<RunPointer> runs;  // Those that the filter selects, oldest first.
};

// If the expression is undefined at every site of these runs, says why. With no runs, it returns nothing.
std::optional<std::string> FindMeaningless(const Expression& expression, const Store& store,
                                           std::span<const RunPointer> runs);

}  // namespace shaderlog::daemon
