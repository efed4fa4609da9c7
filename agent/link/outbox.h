#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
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
  // It must fit in the ring. Of a large message of records, a daemon that reads the ring is sent only the
  // place.
  void Append(std::string_view body, bool has_records = false);

  // The next bytes to send. They stay as they are until the next Acknowledge.
  std::string_view Unsent() const;
  void MarkSent(size_t bytes) { sent_ += bytes; }
  // Call it ahead of Unsent, and send its result first. It returns the frames that stand for the next
  // messages, if the daemon is to read those from the ring, and counts the messages as sent.
  std::string TakeReferences();
  // For a new connection: everything is unsent again.
  void Rewind(bool daemon_reads_ring = false);
  // Drops the messages up to and including that number.
  void Acknowledge(uint64_t sequence);

 private:
  // A frame that needn't be sent.
  struct Referable {
    uint64_t sequence = 0;
    uint64_t position = 0;  // How many bytes were appended before it.
    uint32_t bytes = 0;
  };

  // Returns null if no unsent frame is referable.
  const Referable* NextReferable() const;
  void Write(std::string_view bytes);
  void Publish();

  std::span<char> ring_;
  OutboxSpan& published_;
  OutboxSpan span_;
  size_t sent_ = 0;
  uint64_t first_sequence_ = 1;
  std::deque<uint32_t> frame_sizes_;
  uint64_t acknowledged_bytes_ = 0;
  std::deque<Referable> referables_;
  bool daemon_reads_ring_ = false;
};

}  // namespace shaderlog::agent
