#pragma once

#include <set>
#include <string>

#include "lib/record/run.h"
#include "viewer-cli/render/interest.h"

namespace shaderlog::cli {

// Prints notices about runs to stderr, and never prints the same one twice. Not thread-safe.
class RunNotices {
 public:
  // Prints the notices that the agent and the daemon stored with the run, and then its latest filter.
  void PrintStored(const Run& run);
  // Prints what the run captures now, if `shaderlog set` has ever changed that.
  void PrintLatestFilter(const Run& run);
  // Prints why records are missing: loss, eviction, capped findings or an abrupt end.
  void PrintGaps(const Run& run, const Interest& interest = {});
  // Prints everything that a reader of the records should know: the capture filters, the stored notices that
  // bear on them, and the gaps. A terminal gets only what bears on `interest`.
  void PrintCaveats(const Run& run, Interest interest = {});

 private:
  void PrintOnce(const Run& run, const std::string& text);

  std::set<std::string> printed_;
};

}  // namespace shaderlog::cli
