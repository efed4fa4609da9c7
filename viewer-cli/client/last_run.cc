#include "viewer-cli/client/last_run.h"

#include <algorithm>

namespace shaderlog::cli {

bool PinLastRun(Client& client, std::vector<FilterTerm>& filter) {
  const std::vector<FilterTerm> last =
      FilterForRuns(client.Ask<Run>(ListRequest{ListRequest::kRuns, {{"run", "last"}}}));
  if (last.empty()) return false;
  for (FilterTerm& term : filter) {
    if (term.name != "run") continue;
    std::vector<std::string_view> parts = Split(term.value, ',');
    std::ranges::replace(parts, "last", last.front().value);
    term.value = Join(parts, ",");
  }
  return true;
}

}  // namespace shaderlog::cli
