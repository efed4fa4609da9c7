#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string_view>

#include "lib/ipc/shared_memory.h"

namespace shaderlog::agent {

// The numbered messages that the daemon has yet to commit, framed and ready to send. They live in shared
// memory, so a message is safe from the program's death as soon as Append returns. Not thread-safe.
class Outbox {
 public:
  Outbox(std::span<char> ring, OutboxSpan& published) : ring_(ring), published_(published) {}

  size_t capacity() const { return ring_.size(); }
  size_t size() const { return span_.size; }
  bool empty() const { return span_.size == 0; }
  uint64_t next_sequence() const { return first_sequence_ + frame_sizes_.size(); }
  // What size() would be after appending `body`, an AgentMessage without its number.
  size_t SizeWith(std::string_view body) const;
  // It must fit in the ring.
  void Append(std::string_view body);

  // The next bytes to send. They stay as they are until the next Acknowledge.
  std::string_view Unsent() const;
  void MarkSent(size_t bytes) { sent_ += bytes; }
  // For a new connection: everything is unsent again.
  void Rewind() { sent_ = 0; }
  // Drops the messages up to and including that number.
  void Acknowledge(uint64_t sequence);

 private:
  void Write(std::string_view bytes);
  void Publish();

  std::span<char> ring_;
  OutboxSpan& published_;
  OutboxSpan span_;
  size_t sent_ = 0;
  uint64_t first_sequence_ = 1;
  std::deque<uint32_t> frame_sizes_;
};

}  // namespace shaderlog::agent
