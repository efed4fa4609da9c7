#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "lib/base/time.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

// How much the store keeps.
struct StoreLimits {
  static constexpr uint64_t kLeastMaxBytes = 64 * kMiB;

  uint64_t max_bytes = 4 * kGiB;
  std::optional<std::chrono::microseconds> max_age;
  uint64_t max_runs = 50'000;  // Each takes memory, however little it logged.

  // The part of `max_bytes` that modules may take, so that they can't crowd out the records.
  uint64_t module_bytes() const { return max_bytes / 4; }
  // Segments are evicted whole, so each is closed while it is a small part of what is kept.
  uint64_t segment_bytes() const { return std::min(max_bytes / 64, 64 * kMiB); }
  bool IsTimeForNewSegment(Timestamp begun, Timestamp now) const {
    return max_age && now > begun + max_age->count() / 16;
  }
  bool IsTooOld(Timestamp time, Timestamp now) const { return max_age && now > time + max_age->count(); }
};

}  // namespace shaderlog::daemon
