#include "lib/ipc/framing.h"

#include <algorithm>
#include <cstring>

#include "lib/base/assert.h"
#include "lib/base/bytes.h"
#include "lib/base/error.h"

namespace shaderlog {
namespace {

constexpr size_t kLeastSpace = 16 << 10;

void CheckSize(size_t message_bytes, size_t limit) {
  if (message_bytes > limit) Fail("a message of {} bytes is over the limit of {}", message_bytes, limit);
}

}  // namespace

void AppendFrameHeader(std::string& out, size_t message_bytes) {
  CheckSize(message_bytes, kMaxMessageBytes);
  ByteWriter(out).Fixed(static_cast<uint32_t>(message_bytes));
}

size_t FrameReader::FrontFrameBytes() const {
  if (end_ - begin_ < kFrameHeaderBytes) return kFrameHeaderBytes;
  const auto message_bytes = ByteReader({&buffer_[begin_], kFrameHeaderBytes}).Fixed<uint32_t>();
  CheckSize(message_bytes, max_message_bytes_);
  return kFrameHeaderBytes + message_bytes;
}

std::span<char> FrameReader::Space() {
  // Only a little is read past the front frame, so little has to move when it is done.
  const size_t held = end_ - begin_;
  const size_t wanted = std::max(FrontFrameBytes(), held) + kLeastSpace;
  if (begin_ + wanted > capacity_) {
    if (wanted > capacity_) {
      auto larger = std::make_unique_for_overwrite<char[]>(wanted);
      if (held != 0) std::memcpy(larger.get(), &buffer_[begin_], held);
      buffer_ = std::move(larger);
      capacity_ = wanted;
    } else {
      std::memmove(buffer_.get(), buffer_.get() + begin_, held);
    }
    begin_ = 0;
    end_ = held;
  }
  return {&buffer_[end_], wanted - held};
}

void FrameReader::Received(size_t bytes) {
  SHADERLOG_ASSERT(bytes <= capacity_ - end_);
  end_ += bytes;
}

std::optional<std::string_view> FrameReader::Next() {
  const size_t frame_bytes = FrontFrameBytes();
  if (end_ - begin_ < frame_bytes) return std::nullopt;
  const std::string_view frame(&buffer_[begin_], frame_bytes);
  begin_ += frame_bytes;
  return frame.substr(kFrameHeaderBytes);
}

}  // namespace shaderlog
