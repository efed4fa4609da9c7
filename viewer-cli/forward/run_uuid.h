#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "lib/record/run.h"

namespace shaderlog::cli {

// Names a run among all hosts. It is laid out as a UUID is in RowBinary.
struct RunUuid {
  // The 128 random bits that the agent chose. Any other name, such as an import's, is hashed.
  static RunUuid Of(const RunIdentity& identity);

  auto operator<=>(const RunUuid&) const = default;

  // "01234567-89ab-cdef-0123-456789abcdef"
  std::string Text() const;

  uint64_t high = 0, low = 0;
};

}  // namespace shaderlog::cli
