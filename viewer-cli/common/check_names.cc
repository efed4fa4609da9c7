#include "viewer-cli/common/check_names.h"

#include <algorithm>

namespace shaderlog::cli {

void CheckNames(client::Client& client, std::span<const Run> runs, std::span<const FilterTerm> filter) {
  if (runs.empty() || filter.empty()) return;
  // Counting no more than 0 records reads none.
  QueryRequest query{.filter = FilterForRuns(runs), .last = 0, .count_only = true};
  std::ranges::copy(filter, std::back_inserter(query.filter));
  client.AskOne<Count>(query);
}

}  // namespace shaderlog::cli
