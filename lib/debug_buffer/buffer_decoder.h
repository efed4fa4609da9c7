#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/debug_buffer/message_batcher.h"

namespace shaderlog {

// A buffer's contents at one moment.
struct BufferSnapshot {
  std::string_view bytes;
  std::optional<uint32_t> count;  // One that is kept elsewhere. Without it, word 0 is the count.
};

// What was counted, but found the buffer full.
struct BufferLoss {
  uint64_t entries = 0;
  uint64_t text_bytes = 0;
};

// Reads successive snapshots of one buffer. Where there is a count, it reports only what is new, and starts
// afresh if the count has fallen or what it has already reported has changed.
class BufferDecoder {
 public:
  // Throws, having added nothing, if the buffer is too short or its count makes no sense. The layout must
  // have its element, if it takes one.
  BufferLoss Decode(const BufferLayout& layout, const BufferSnapshot& snapshot, MessageBatcher& out);
  // Ahead of Decode, for a caller that knows what the count was before the work that it is about to report.
  // Notices a reset, and adds what others had written by then.
  BufferLoss CatchUp(const BufferLayout& layout, const BufferSnapshot& snapshot, uint32_t count_before,
                     MessageBatcher& out);
  // The count is known to have been reset.
  void Restart() { *this = {}; }

 private:
  BufferLoss Advance(const BufferLayout& layout, std::string_view data, uint32_t count, MessageBatcher& out);

  uint32_t count_ = 0;
  size_t reported_bytes_ = 0;
  uint64_t reported_hash_ = 0;
};

}  // namespace shaderlog
