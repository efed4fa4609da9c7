// Tells apart the fragments that one draw has at one pixel, whose steps all carry the same invocation key.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lib/record/definitions.h"

namespace shaderlog::cli {

// One step of a trace, ready to print.
struct TraceCell {
  const Site* site = nullptr;
  std::string value;
  std::vector<uint32_t> extra_ids;  // Followed by a fragment's primitive and depth, where it has them.
  uint32_t previous_block = 0;      // For a step that enters a block.
};

struct TracedFragment {
  std::vector<TraceCell> cells;
  size_t count =
      1;  // More for fragments that have the same ids and ran at once, so that their steps are mixed.
};

// Knows the functions of a run's traced shaders.
class TracedCode {
 public:
  explicit TracedCode(const Definitions& definitions);

  // Returns the first site of the function that has this step.
  SiteId FunctionOf(SiteId step) const { return function_of_[static_cast<size_t>(step) - 1]; }
  // Splits the steps at one pixel by their extra ids, and then wherever the entry point starts again. The
  // fragments are in order of those ids, and otherwise in the order in which they ran.
  std::vector<TracedFragment> SplitFragments(std::vector<TraceCell> cells) const;

 private:
  bool FollowsTheCode(std::span<const TraceCell> cells) const;

  std::vector<SiteId> function_of_;
  std::set<SiteId> entry_points_;  // The first sites of the functions that nothing calls.
};

}  // namespace shaderlog::cli
