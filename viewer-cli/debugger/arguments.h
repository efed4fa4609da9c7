// Takes apart what follows a command of `shaderlog debug`.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::cli {

inline std::pair<std::string_view, std::string_view> SplitOffWord(std::string_view line) {
  line = Trim(line);
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  return {line.substr(0, end), Trim(line.substr(end))};
}

inline std::string_view Required(std::string_view arguments, std::string_view example) {
  if (arguments.empty()) Fail("something is missing, as in '{}'", example);
  return arguments;
}

inline size_t CountIn(std::string_view arguments) { return arguments.empty() ? 1 : ParseNumber(arguments); }

}  // namespace shaderlog::cli
