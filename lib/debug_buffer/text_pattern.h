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
  // The longest text that each of these takes.
  static constexpr size_t kMaxBytes = 2048;
  static constexpr size_t kMaxSpelledBytes = kMaxRecordWords;

  // Each number that doesn't continue a word becomes an argument: "x2=7" is "x2=%ld" and 7.
  static TextPattern Of(std::string_view text);
  // Each byte becomes an argument. All texts of one length then share a format.
  static TextPattern Spelled(std::string_view text);

  std::string format;
  std::vector<ArgumentType> types;
  std::vector<uint32_t> words;
};

}  // namespace shaderlog
