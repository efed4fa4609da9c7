// Compares two replays by their variables, so that their modules may differ.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "lib/debugger/line_matcher.h"
#include "lib/debugger/replay.h"

namespace shaderlog::debugger {

struct Parting {
  size_t side = 0;  // The replay that `moment` is in.
  Moment moment = 0;
  std::string name;                   // Empty for a condition.
  std::array<std::string, 2> values;  // Empty where the replay doesn't assign it.
};

struct ReplayComparison {
  uint64_t values = 0;  // How many both have, up to the first that differs.
  std::optional<Parting> first;
};

// A private variable or a condition is compared wherever both have it, at the same line, call and round.
// Either compiler may have dropped some. Stores to outputs and shared memory must all be in both. The matcher
// is that of their two shaders.
ReplayComparison Compare(const Replay& a, const Replay& b, LineMatcher& lines, Tolerance tolerance);

}  // namespace shaderlog::debugger
