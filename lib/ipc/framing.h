// On the wire, each message follows its length, a little-endian 32-bit number.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace shaderlog {

constexpr uint32_t kProtocolVersion = 1;
constexpr size_t kFrameHeaderBytes = sizeof(uint32_t);
constexpr size_t kMaxMessageBytes = 16 << 20;

// Appends the header for a message of that size. Throws if it is over the limit.
void AppendFrameHeader(std::string& out, size_t message_bytes);

// Cuts a stream of bytes into messages.
class FrameReader {
 public:
  void Limit(size_t message_bytes) { max_message_bytes_ = message_bytes; }

  // Where to put more bytes. Invalidates the messages returned so far.
  std::span<char> Space();
  // Says how many bytes were put there.
  void Received(size_t bytes) { end_ += bytes; }

  // The next message, if all of it has arrived. Throws as soon as a header announces one over the limit.
  std::optional<std::string_view> Next();
  // Whether bytes have arrived that Next hasn't returned.
  bool has_leftover() const { return begin_ != end_; }

 private:
  // The size of the frame at the front, as far as the bytes so far tell.
  size_t FrontFrameBytes() const;

  size_t max_message_bytes_ = kMaxMessageBytes;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace shaderlog
