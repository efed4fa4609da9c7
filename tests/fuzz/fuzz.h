// What the fuzzers share. Each defines Fuzz, and lets an Error pass only where the code under test may throw.
#pragma once

#include <cstdlib>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog {

void Fuzz(std::string_view input);

inline void Require(bool holds) {
  if (!holds) std::abort();
}

// Whether `work` threw an error of that kind. Any other exception is a finding.
template <typename Kind = Error, typename Work>
bool Throws(Work work) {
  try {
    work();
  } catch (const Kind&) {
    return true;
  }
  return false;
}

}  // namespace shaderlog
