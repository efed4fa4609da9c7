#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog::cli {

// Identifies one record permanently. Users see it as an opaque word.
struct Cursor {
  // Throws a UsageError.
  static Cursor Parse(std::string_view text);
  // The word is this prefix, followed by the position in decimal.
  static std::string Prefix(uint64_t store);

  uint64_t store = 0;
  uint64_t position = 0;
};

}  // namespace shaderlog::cli
