// What capture needs from a GPU API.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>

namespace shaderlog::agent {

// Memory that shaders write and the host reads. It must last until the Capture that asked for it has
// finished.
struct LogBacking {
  uint32_t* words = nullptr;
  uint64_t device_address = 0;
};

// Provides at least `shared.size()` bytes: `shared` itself if the driver can write there. Throws if it can't.
using LogAllocator = std::function<LogBacking(std::span<char> shared)>;

// Tells when a submit has finished, and its writes can be read. Any thread may ask.
class Fence {
 public:
  enum class State { kPending, kFinished, kDeviceLost };

  virtual ~Fence() = default;
  virtual State Wait(std::chrono::nanoseconds timeout) const = 0;
};

}  // namespace shaderlog::agent
