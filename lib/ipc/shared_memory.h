// The memory that an agent shares with the daemon, so that what it holds outlives the program.
//
// It is one sparse memfd, sealed against resizing: a SharedHeader, the outbox, then the log memories. The
// daemon reads it only after the connection has ended without a Goodbye. It copies what it needs, and trusts
// none of it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "lib/base/units.h"

namespace shaderlog {

// A ring of the framed AgentMessages that the daemon hasn't yet acknowledged. A frame may wrap around its
// end.
constexpr uint64_t kOutboxOffset = 2 * kMiB;
constexpr uint64_t kOutboxBytes = 64 * kMiB;

// One is drained while the other fills.
constexpr size_t kLogMemoryCount = 2;

struct OutboxSpan {
  uint32_t begin = 0;  // Below kOutboxBytes.
  uint32_t size = 0;   // Whole frames.
};

// Packets that the agent has put into a message are marked with its number (MarkTaken), before the message
// joins the outbox. Any other packet, from the epoch in its memory's header, is still to be delivered.
struct SharedLogMemory {
  uint64_t offset =
      0;  // In the file. 0 until it is in use, and where the driver can't write to shared memory.
  uint64_t capacity = 0;  // For LogLayout.
};

struct SharedHeader {
  alignas(uint64_t) OutboxSpan outbox;  // Changes in one store.
  std::array<SharedLogMemory, kLogMemoryCount> logs;
};

}  // namespace shaderlog
