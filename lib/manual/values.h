// What a shell can offer as a parameter's value.
#pragma once

#include <string>
#include <vector>

#include "lib/manual/manual.h"

namespace shaderlog::manual {

struct Values {
  enum class Paths { kNone, kFiles, kFolders };

  std::vector<std::string> words;
  Paths paths = Paths::kNone;
};

// Works out the completions from the value's syntax, whose alternatives are separated by "|":
// - A lower-case word stands for itself.
// - FILE, PATH and DIR are paths.
// - Any other placeholder, such as LEVEL, stands for the words that the help of the command's LEVEL option
//   lists, as in "This level and above: info, warn or error".
Values ValuesOf(const Parameter& parameter, const Command& command);

}  // namespace shaderlog::manual
