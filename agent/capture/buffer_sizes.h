#pragma once

#include <cstdint>
#include <string>

namespace shaderlog::agent {

// The sizes of one run's shared memory.
struct BufferSizes {
  // Returns the usual sizes, or smaller ones if the program's resource limits call for them. Throws if the
  // limits leave no room for a run.
  static BufferSizes WithinLimits(uint64_t log_capacity);

  // The bytes that one log memory takes.
  uint64_t log_bytes() const;

  uint64_t log_capacity = 0;
  uint64_t outbox_bytes = 0;
  std::string notice;  // Says what was shrunk and why. Empty if nothing was.
};

}  // namespace shaderlog::agent
