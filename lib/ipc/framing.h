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

// Cuts a stream of bytes into messages. The caller reads bytes into Space(), reports them with Received(),
// and calls Next() until it returns nothing. Not thread-safe.
class FrameReader {
 public:
  // Sets the size of the largest message that Next accepts.
  void Limit(size_t message_bytes) { max_message_bytes_ = message_bytes; }

  // Returns room for more bytes. It invalidates the messages that Next has returned.
  std::span<char> Space();
  // Says how many bytes the caller wrote to the start of Space().
  void Received(size_t bytes);

  // Returns the next message if all of it has arrived. Throws as soon as a header exceeds the limit.
  std::optional<std::string_view> Next();
  // Whether bytes have arrived that Next hasn't returned.
  bool has_leftover() const { return begin_ != end_; }

 private:
  // Returns the size of the first unread frame, or of its header if that is incomplete.
  size_t FrontFrameBytes() const;

  size_t max_message_bytes_ = kMaxMessageBytes;
  std::unique_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
};

}  // namespace shaderlog
