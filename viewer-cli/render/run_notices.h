#pragma once

#include <set>
#include <string>

#include "lib/record/run.h"

namespace shaderlog::cli {

// Tells the user about runs on stderr, and says nothing twice.
class RunNotices {
 public:
  // What the agent and the daemon have noted, and SayLatestFilter.
  void SayStored(const Run& run);
  // What it captures since `shaderlog set` last changed that, if it ever did.
  void SayLatestFilter(const Run& run);
  // That the run has gaps: loss, eviction, an abrupt end.
  void SayGaps(const Run& run);
  // All that a reader of the run's records should know: its gaps, and its capture filters.
  void SayCaveats(const Run& run);

 private:
  void PrintNoticeOnce(const Run& run, const std::string& text);

  std::set<std::string> said_;
};

}  // namespace shaderlog::cli
