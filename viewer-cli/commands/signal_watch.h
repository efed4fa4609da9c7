#pragma once

#include <map>
#include <vector>

#include "lib/client/client.h"

namespace shaderlog::cli {

// Holds back runs that look crashed until the signal that ended them is known. The daemon sees a program go a
// moment before `shaderlog run` can say why, and a tail hears only of the first. Not thread-safe.
class SignalWatch {
 public:
  explicit SignalWatch(client::Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  // Takes the run if a signal may yet come for it, and returns whether it did.
  bool Hold(const Run& run);
  // When Release next has work to do.
  Clock::time_point next_look() const { return held_.empty() ? Channel::kNever : next_look_; }
  // Returns the runs that have their signal by now, or that have waited long enough.
  std::vector<Run> Release();

 private:
  struct Held {
    Run run;
    Clock::time_point deadline;
  };

  void Look();

  const client::Endpoint endpoint_;
  std::map<RunId, Held> held_;
  Clock::time_point next_look_;
};

}  // namespace shaderlog::cli
