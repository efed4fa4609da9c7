#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/base/units.h"

namespace shaderlog::cli::dap {

// Cuts a stream into the protocol's messages: a header with a Content-Length, an empty line, and the content.
// After a bad header it carries on at the next "Content-Length:", so a false length swallows nothing.
class MessageReader {
 public:
  static constexpr size_t kMaxContentBytes = 4 * kMiB, kMaxHeaderLineBytes = kKiB;

  struct Message {
    // Of an oversized message, it is as much as has arrived.
    std::string content;
    std::string problem;  // Why the message is refused, if it is.
  };

  void Append(std::string_view bytes);
  // Returns nothing until more has arrived.
  std::optional<Message> Next();
  bool is_within_message() const { return state_ != State::kLost && (has_header_ || !rest().empty()); }

 private:
  enum class State : uint8_t { kHeader, kContent, kLost };

  std::string_view rest() const { return std::string_view(buffer_).substr(taken_); }
  bool FindHeader();
  // Returns false if the line is incomplete. Throws if it is wrong.
  bool ReadHeaderLine();
  Message Finish(Message message);

  std::string buffer_;
  size_t taken_ = 0;
  State state_ = State::kHeader;
  bool has_header_ = false;
  std::optional<uint64_t> length_;
};

}  // namespace shaderlog::cli::dap
