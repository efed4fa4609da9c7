// Turns finished text back into a format and its arguments, so that it is stored, filtered and plotted as a
// printf's message is. Printing the result gives the text again, byte for byte.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/argument.h"
#include "lib/record/limits.h"

namespace shaderlog {

struct TextPattern {
  // The longest texts that Of and Spelled accept.
  static constexpr size_t kMaxBytes = 2048;
  static constexpr size_t kMaxSpelledBytes = kMaxRecordWords;

  // Makes an argument of each number that doesn't continue a word: "x2=7" becomes "x2=%ld" and 7.
  static TextPattern Of(std::string_view text);
  // Makes an argument of each byte, so that all texts of one length share a format.
  static TextPattern Spelled(std::string_view text);
  // Returns at most `limit` bytes from the start of `text`, and never splits a UTF-8 character.
  static std::string_view Piece(std::string_view text, size_t limit);

  std::string format;
  std::vector<ArgumentType> types;
  std::vector<uint32_t> words;
};

}  // namespace shaderlog
