#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "lib/base/time.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {

// How many bytes of messages one commit may gather. Large commits make a flood fast. But an agent gives up on
// a daemon that acknowledges nothing for a while, so on a slow disk they must be small.
class CommitLimit {
 public:
  static constexpr size_t kMinBytes = 1 * kMiB;
  static constexpr size_t kMaxBytes = 8 * kMiB;

  size_t bytes() const { return bytes_; }

  void NoteCommit(bool was_full, Clock::duration took) {
    if (took > std::chrono::milliseconds(100)) {
      bytes_ = kMinBytes;
    } else if (was_full) {
      bytes_ = std::min(2 * bytes_, kMaxBytes);
    }
  }

 private:
  size_t bytes_ = kMinBytes;
};

}  // namespace shaderlog::daemon
