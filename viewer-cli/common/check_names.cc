#include "viewer-cli/common/check_names.h"

#include <algorithm>

namespace shaderlog::cli {

void CheckNames(client::Client& client, std::span<const Run> runs, std::span<const FilterTerm> filter) {
  const auto has_names = [](const FilterTerm& term) {
    return term.name == "site" || term.name == "shader" || term.name == "entry" || term.name == "label";
  };
  if (runs.empty() || std::ranges::none_of(filter, has_names)) return;
  // Counting no more than 0 records reads none.
  QueryRequest query{.filter = FilterForRuns(runs), .last = 0, .count_only = true};
  std::ranges::copy_if(filter, std::back_inserter(query.filter), has_names);
  client.AskOne<Count>(query);
}

}  // namespace shaderlog::cli
