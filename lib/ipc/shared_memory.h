// The memory that an agent shares with the daemon, so that what it holds outlives the program.
//
// It is one sparse memfd, sealed against resizing: a SharedHeader, held records, the outbox, then the log
// memories. While the agent lives, the daemon reads only the messages that the agent refers it to. It reads
// the rest if the agent goes without a Goodbye. It copies what it needs, and trusts none of it.
#pragma once

#include <pthread.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "lib/base/units.h"

namespace shaderlog {

// Records that are stored only if the agent dies while it holds them. Each cell has one encoded batch.
struct HeldCell {
  uint32_t size = 0;  // 0 if the cell is free. The agent sets it last, with one atomic store.
  std::array<char, 1020> body{};
};
using HeldCells = std::array<HeldCell, 256>;
constexpr uint64_t kHeldOffset = 1 * kMiB;

// The outbox is a ring of the framed AgentMessages that the daemon hasn't yet acknowledged. A frame may wrap
// around its end.
constexpr uint64_t kOutboxOffset = 2 * kMiB;
constexpr uint64_t kOutboxBytes = 64 * kMiB;  // Unless the header gives a smaller size.

// The agent drains one log memory while shaders fill the other.
constexpr size_t kLogMemoryCount = 2;

// The part of the outbox that is in use.
struct OutboxSpan {
  uint32_t begin = 0;  // Below the ring's size.
  uint32_t size = 0;   // Whole frames.
};

// Where one log memory is in the file.
//
// Before a message joins the outbox, the agent marks its packets with the message's number (MarkTaken). Every
// unmarked packet of the memory's current epoch is still to be delivered.
struct SharedLogMemory {
  // The offset is 0 until the memory is in use, and stays 0 if the driver can't write to shared memory.
  uint64_t offset = 0;
  uint64_t capacity = 0;  // For LogLayout.
};

struct SharedHeader {
  alignas(uint64_t) OutboxSpan outbox;  // The agent replaces it with one atomic store.
  std::array<SharedLogMemory, kLogMemoryCount> logs;
  // The first release leaves the rest zero.
  uint64_t outbox_bytes = 0;
  // A robust mutex that the agent holds. The kernel takes its owner out when the process dies or calls exec.
  pthread_mutex_t liveness{};
};

}  // namespace shaderlog
