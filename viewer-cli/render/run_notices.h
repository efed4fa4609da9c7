#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "lib/record/run.h"
#include "viewer-cli/render/interest.h"

namespace shaderlog::cli {

// Returns what a notice says that the run captured, which is empty if that was everything. A terminal gets
// only the latest filter that may have kept records from the answer, and a count of the others.
std::string DescribeCaptureForNotice(const Run& run, const Interest& interest = {});

// Prints notices about runs to stderr, and never prints the same one twice. Not thread-safe.
class RunNotices {
 public:
  // Prints the notices that the agent and the daemon stored with the run, and then its latest filter.
  void PrintStored(const Run& run);
  // The same for a tail, which may join a run late. It first says what the run has captured until then.
  void PrintNews(const Run& run);
  // Prints the changes of filter since the last call for this run. The first call prints only the latest.
  void PrintLatestFilter(const Run& run);
  // Prints why records are missing: loss, eviction, capped findings or an abrupt end.
  void PrintGaps(const Run& run, const Interest& interest = {});
  // Prints everything that a reader of the records should know: the capture filters, the stored notices that
  // bear on them, and the gaps. A terminal gets only what bears on `interest`.
  void PrintCaveats(const Run& run, Interest interest = {});

 private:
  void PrintChange(const Run& run, const FilterChange& change);
  void PrintOnce(const Run& run, const std::string& text);

  std::set<std::string> printed_;
  std::map<std::string, std::optional<FilterChange>> last_changes_;  // By the run's uuid.
};

}  // namespace shaderlog::cli
