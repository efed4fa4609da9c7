// What it means to pass one field of a filter, written without the product's code so that it can be an
// oracle.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/record/filter.h"

namespace shaderlog {

inline bool ModelHolds(const Interval& interval, uint64_t number) {
  return interval.first <= number && number <= interval.last;
}

inline bool ModelPasses(const std::vector<Interval>& intervals, uint64_t number) {
  for (const Interval& interval : intervals) {
    if (ModelHolds(interval, number)) return true;
  }
  return intervals.empty();
}

inline bool ModelPasses(const std::vector<Box>& boxes, uint64_t x, uint64_t y, uint64_t z) {
  for (const Box& box : boxes) {
    if (ModelHolds(box[0], x) && ModelHolds(box[1], y) && ModelHolds(box[2], z)) return true;
  }
  return boxes.empty();
}

}  // namespace shaderlog
