#pragma once

#include <cstdint>

#include "lib/base/time.h"

namespace shaderlog::cli {

// Shows on a terminal that a request is still being worked on, once it has taken a second.
class Progress {
 public:
  // Call it as records come, and now and then while none do.
  void Advance(uint64_t records);

 private:
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_update_ = start_ + std::chrono::seconds(1);
  uint64_t records_ = 0;
};

}  // namespace shaderlog::cli
