#pragma once

#include <cstdint>
#include <map>

#include "lib/base/mutex.h"
#include "lib/filter/filter_history.h"

namespace shaderlog::agent {

// Whether the filter names dispatches, submits, frames or labels.
bool ChoosesCommands(const Filter& filter);
// Whether the filter names pixels, and leaves it to a TracedFrame to choose their draws.
inline bool TracesOneFrame(const Filter& filter) {
  return !filter.pixels.empty() && !ChoosesCommands(filter);
}

// Chooses the frame in which a filter's pixels are traced: the first whole one that covers any of them.
//
// Only the GPU knows what a draw covers. So every draw is traced until the first steps come back, and the
// steps of the other frames that were in flight by then are dropped. Thread-safe.
class TracedFrame {
 public:
  // Starts afresh for a filter that applies from `submit` on, and has all of `frame` and later ones.
  void Restart(uint64_t submit, uint64_t frame);

  // Whether a command that is being submitted may belong to the frame.
  bool MayHold(const Origin& origin) const;
  // Whether the batch must go through Apply.
  static bool Concerns(const Batch& batch, const Definitions& definitions, const FilterHistory& filters);
  // Returns the batch without the steps of other frames. Batches must come in order, and filtered.
  Batch Apply(Batch batch, const Definitions& definitions, const FilterHistory& filters);

 private:
  // Returns whether to keep steps from there. The first call for a period chooses its frame.
  bool Choose(uint64_t period, const Origin& origin);

  mutable Mutex mutex_;
  // The frames that are traced, by the first submit of each filter. They narrow to one with the choice.
  std::map<uint64_t, Interval> frames_ GUARDED_BY(mutex_) = {{0, {}}};
};

}  // namespace shaderlog::agent
