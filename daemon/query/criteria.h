// A request's filter, made ready for use.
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

// Which runs a filter that names none means.
enum class DefaultRuns { kLatest, kAll };

class Criteria {
 public:
  static constexpr size_t kMaxPatterns = 32;
  static constexpr size_t kMaxPatternBytes = 4096;
  static constexpr size_t kMaxConditions = 32;

  // "last" means the latest run of `snapshot`, which lists them all. Throws a UsageError that names the term
  // at fault, or an Error if the filter names a run that isn't there.
  Criteria(std::span<const FilterTerm> terms, const Snapshot& snapshot, DefaultRuns default_runs);

  std::span<const FilterTerm> terms() const { return terms_; }
  const Filter& filter() const { return filter_; }
  // Whether it tests nothing but the run.
  bool takes_whole_runs() const { return takes_whole_runs_; }
  // Those of the snapshot's runs that it wants.
  std::vector<RunPointer> ChooseRuns(const Snapshot& snapshot) const;

  // Why a condition can't match at any site of these runs, if one can't.
  std::optional<std::string> FindMeaninglessCondition(const Store& store,
                                                      std::span<const RunPointer> runs) const;

  // Keeps the rows that pass the conditions and the patterns. If there are any, the batch has its values.
  void TestValues(const Definitions& definitions, const Batch& batch, std::vector<Row>& rows) const;

 private:
  std::vector<FilterTerm> terms_;
  Filter filter_;
  bool takes_whole_runs_;
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
  std::vector<Expression> conditions_;
};

// Why the expression is undefined at every site of these runs, if there are runs and it is.
std::optional<std::string> FindMeaningless(const Expression& expression, const Store& store,
                                           std::span<const RunPointer> runs);

}  // namespace shaderlog::daemon
