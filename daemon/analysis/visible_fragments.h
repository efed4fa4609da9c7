// Works out which fragment of each pixel is the one that shows.
#pragma once

#include <functional>
#include <span>

#include "daemon/analysis/samples.h"

namespace shaderlog::daemon {

// Returns the origin's frame or dispatch, or kAbsent if it has none. Over invocations, all have the time 0.
uint64_t TimeOf(const Origin& origin, Domain over);

// Visits the samples that a plot shows, with their time. If the pooling hides fragments, that is one sample
// for each pixel and time: the nearest, and among equals that of the last draw, primitive and record. Pixels
// that don't fit in `budget` bytes wait for another pass over their blocks.
void ForEachShown(Samples& samples, const Slice& slice, Domain over,
                  const std::function<void(uint64_t time, std::span<const Sample>)>& visit, size_t budget);

}  // namespace shaderlog::daemon
