#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/debug_buffer/message_batcher.h"

namespace shaderlog {

// Makes records of the text in a debug buffer. It takes the text in pieces that may end anywhere, and holds
// back only a bounded part of the last record.
class TextDecoder {
 public:
  // The most that is held back. A longer record goes out in parts, which share its level and thread.
  static constexpr size_t kMaxHeldBytes = 32 * TextPattern::kMaxBytes;

  // `thread_digits` is the N of "text:N", or 0. The batcher must outlive the decoder.
  TextDecoder(size_t thread_digits, MessageBatcher& out) : thread_digits_(thread_digits), out_(out) {}

  void Add(std::string_view bytes);
  // Ends the last line.
  void Finish() { Add("\n"); }

 private:
  struct Header {
    Level level;
    std::optional<uint64_t> thread;
  };

  // Returns the end of the line that can't be decoded until more of it is known.
  std::string_view DecodeLine(std::string_view line, bool is_whole);
  size_t IndexDigits(std::string_view record) const;
  void AddRecord(std::string_view text, size_t index_digits);

  size_t thread_digits_;
  MessageBatcher& out_;
  std::string held_;
  Header header_{};         // Of the last record that was begun.
  bool continues_ = false;  // Whether `held_` starts within that record.
};

}  // namespace shaderlog
