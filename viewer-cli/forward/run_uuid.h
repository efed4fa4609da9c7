#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "lib/record/run.h"

namespace shaderlog::cli {

// Identifies a run across all hosts. Its layout is that of a UUID in RowBinary.
struct RunUuid {
  // Returns the 128 random bits that the agent chose. A run with any other kind of name, such as an imported
  // one, gets a hash of that name.
  static RunUuid Of(const RunIdentity& identity);

  auto operator<=>(const RunUuid&) const = default;

  // "01234567-89ab-cdef-0123-456789abcdef"
  std::string Text() const;

  uint64_t high = 0, low = 0;
};

}  // namespace shaderlog::cli
