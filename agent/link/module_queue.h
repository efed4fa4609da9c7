#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "agent/link/outbox.h"

namespace shaderlog::agent {

// Feeds modules into the outbox a few at a time, so that thousands of them leave records all their room.
// Not thread-safe.
class ModuleQueue {
 public:
  // How much of an outbox modules may take, which is also the size of the largest that it can carry.
  static constexpr size_t ShareOf(size_t outbox_bytes) { return outbox_bytes / 16 * 3; }

  // Takes the body of a message. Returns false instead if more than `limit` would then be waiting.
  bool Add(std::string body, size_t limit);
  // Appends waiting modules while they stay within `share`, and the whole outbox within `limit`.
  void MoveTo(Outbox& outbox, size_t share, size_t limit);
  // Call it along with the outbox's.
  void Acknowledge(uint64_t sequence);
  // Forgets the modules that are waiting. Returns whether there were any.
  bool DropWaiting();

  size_t bytes_in_outbox() const { return bytes_in_outbox_; }

 private:
  struct Appended {
    uint64_t sequence = 0;
    size_t bytes = 0;
  };

  std::deque<std::string> waiting_;
  size_t waiting_bytes_ = 0;
  std::deque<Appended> in_outbox_;
  size_t bytes_in_outbox_ = 0;
};

}  // namespace shaderlog::agent
