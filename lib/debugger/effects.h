// What a statement did.
#pragma once

#include <optional>
#include <vector>

#include "lib/debugger/value.h"

namespace shaderlog::debugger {

struct Effect {
  enum class Kind : uint8_t {
    kAssignment,
    kAtomic,     // It changed the memory, and the value is the one from before.
    kCondition,  // It branched on the value.
    kResult,     // A result with no name. It is listed only where the statement did nothing else.
  };

  Kind kind = Kind::kAssignment;
  Moment event = 0;
  Value value;  // Its name is what was assigned, such as "taps[2].x".
};

// In order. Where a statement assigns one name twice, only the last is there.
std::vector<Effect> EffectsOf(const Replay& replay, size_t statement);

// Returns the value that a call returned, unless it has none, was inlined, or never ended.
std::optional<Value> ResultOf(const Replay& replay, CallId call);

}  // namespace shaderlog::debugger
