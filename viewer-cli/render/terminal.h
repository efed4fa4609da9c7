// Colours, widths and safe characters for text on a terminal.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lib/record/level.h"

namespace shaderlog::cli {

constexpr std::string_view kBold = "\033[1m", kDim = "\033[2m", kRed = "\033[31m", kGreen = "\033[32m",
                           kYellow = "\033[33m", kBoldRed = "\033[1;31m", kNormal = "\033[0m";

constexpr std::string_view kNoticeColour = "\033[36m";  // Cyan, which no level has.

// Empty for kInfo, which has the terminal's own colour.
constexpr std::string_view ColourOf(Level level) {
  return std::array<std::string_view, 6>{kDim, kDim, "", kYellow, kRed, kBoldRed}[static_cast<size_t>(level)];
}

// Returns the width of printable text, counting one column for each character.
inline size_t WidthOf(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// `character` must be one well-formed UTF-8 character.
inline uint32_t CodePointOf(std::string_view character) {
  uint32_t code = static_cast<uint8_t>(character[0]);
  if (character.size() > 1) code &= 0x7F >> character.size();
  for (const char next : character.substr(1)) code = code << 6 | (next & 0x3F);
  return code;
}

// Whether `text` is printable ASCII without any of kSpecial. Nearly all text is, and can skip escaping.
template <char... kSpecial>
bool IsPlain(std::string_view text) {
  uint8_t odd = 0;  // No early exit, so that the loop is vectorized.
  for (const char c : text) odd |= ((static_cast<uint8_t>(c - ' ') > '~' - ' ') | ... | (c == kSpecial));
  return odd == 0;
}

}  // namespace shaderlog::cli
