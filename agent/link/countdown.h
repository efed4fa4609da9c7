#pragma once

#include <algorithm>

#include "lib/base/time.h"

namespace shaderlog::agent {

// A timeout that leaves out the time for which the process is stopped, as at a breakpoint or by Ctrl-Z. What
// it waits for can't be expected to happen then. Not thread-safe.
//
// No clock stands still with a process. So the caller ticks at least once in each `interval`, and a tick that
// comes much later shows a stop.
class Countdown {
 public:
  Countdown(Clock::duration timeout, Clock::duration interval) : left_(timeout), interval_(interval) {}

  // Counts the time since the last tick.
  void Tick() {
    const Clock::time_point now = Clock::now();
    const Clock::duration gap = now - last_tick_;
    left_ -= gap > interval_ + kSlack ? kSlack : gap;
    last_tick_ = now;
  }

  bool has_run_out() const { return left_ <= Clock::duration::zero(); }
  Clock::duration left() const { return left_; }
  Clock::time_point next_tick() const { return last_tick_ + std::min(left_, interval_); }

 private:
  // How late a tick may be. A later one counts this much, so that the timeout ends on any machine.
  static constexpr Clock::duration kSlack = std::chrono::milliseconds(100);

  Clock::duration left_;
  Clock::duration interval_;
  Clock::time_point last_tick_ = Clock::now();
};

}  // namespace shaderlog::agent
