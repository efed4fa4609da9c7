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

// Goes by the value's syntax. In "LEVEL|loss", "loss" stands for itself, and "LEVEL" for what the help of the
// command's LEVEL option lists, as in "This level and above: info, warn or error". FILE, PATH and DIR are
// paths.
Values ValuesOf(const Parameter& parameter, const Command& command);

}  // namespace shaderlog::manual
