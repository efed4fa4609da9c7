#pragma once

#include <string_view>

namespace shaderlog {

// Editors on Windows put this mark at the start of a UTF-8 file.
constexpr std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace shaderlog
