#pragma once

#include <cstdint>
#include <string_view>

namespace shaderlog::cli {

// Whether `text` is printable ASCII without any of kSpecial. Nearly all text is, and can skip escaping.
template <char... kSpecial>
bool IsPlain(std::string_view text) {
  uint8_t odd = 0;  // No early exit, so that the loop is vectorized.
  for (const char c : text) odd |= ((static_cast<uint8_t>(c - ' ') > '~' - ' ') | ... | (c == kSpecial));
  return odd == 0;
}

}  // namespace shaderlog::cli
