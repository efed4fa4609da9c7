#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/debug_buffer/message_batcher.h"

namespace shaderlog {

// A buffer's contents at one moment.
struct BufferSnapshot {
  std::string_view bytes;
  // Set if the count is kept in another buffer. Otherwise word 0 is the count.
  std::optional<uint32_t> count;
};

// What shaders counted but couldn't write, because the buffer was full.
struct BufferLoss {
  uint64_t entries = 0;
  uint64_t text_bytes = 0;
};

// Bytes that are read a piece at a time, so that they needn't all be in memory.
struct ByteSource {
  uint64_t size = 0;
  // Returns exactly that range, or throws. The result lasts until the next call.
  std::function<std::string_view(uint64_t offset, size_t size)> read;
};

// Adds all the records of a buffer that is read only once. Without a `count`, word 0 is the count. Throws,
// and adds nothing, if the buffer is too short or its count is impossible. The layout must not need
// reflection.
BufferLoss DecodeDump(const BufferLayout& layout, const ByteSource& bytes, std::optional<uint64_t> count,
                      MessageBatcher& out);

// Turns successive snapshots of one buffer into records. Not thread-safe.
//
// If the layout has a count, the decoder reports only what is new since the last snapshot. It takes the
// buffer to have been reset if the count has fallen, or if bytes that it already reported have changed.
class BufferDecoder {
 public:
  // Adds the snapshot's new records to `out`. Throws, and adds nothing, if the buffer is too short or its
  // count is impossible. The layout must not need reflection.
  BufferLoss Decode(const BufferLayout& layout, const BufferSnapshot& snapshot, MessageBatcher& out);
  // Call this before Decode if you know what the count was before the work that Decode will report. It
  // detects a reset, and adds the records that earlier work wrote.
  BufferLoss CatchUp(const BufferLayout& layout, const BufferSnapshot& snapshot, uint32_t count_before,
                     MessageBatcher& out);
  // Call this when the count is known to have been reset.
  void Restart() { *this = {}; }

 private:
  BufferLoss Advance(const BufferLayout& layout, std::string_view data, uint32_t count, MessageBatcher& out);

  uint32_t count_ = 0;
  size_t reported_bytes_ = 0;
  uint64_t reported_hash_ = 0;
};

}  // namespace shaderlog
