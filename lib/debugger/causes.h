// Follows a value back through the statements that made it.
#pragma once

#include <string>
#include <vector>

#include "lib/debugger/recording.h"
#include "lib/debugger/value.h"

namespace shaderlog::debugger {

// A statement that made a value, or the place where one came from.
struct Cause {
  enum class Kind : uint8_t {
    kComputed,  // The deeper causes that follow it are its inputs.
    kMadeNan,   // It made a NaN from inputs that weren't.
    kConstant,
    kLoaded,    // From a buffer, an input, an image or other lanes.
    kUntraced,  // Another thread stored it in workgroup memory, and that thread isn't traced.
    kAbsent,    // It was never set, or the trace doesn't show where it is from.
  };

  Kind kind = Kind::kComputed;
  size_t depth = 0;
  ThreadIndex thread = 0;
  Moment moment = 0;
  std::string name, value;
  std::string note;  // Such as "read from a buffer" or "OpFDiv made the NaN from 0 and 0". It may be empty.
};

struct Explanation {
  std::vector<Cause> causes;  // A tree, in preorder. Later inputs come first.
  size_t omitted = 0;       // Repeats, such as a loop's earlier rounds. Their own inputs are still followed.
  bool is_complete = true;  // False if the search gave up.
};

// The value must be from that thread's replay. Copies are skipped. If it has a NaN, only that is followed.
// Throws for the result of an expression.
Explanation Explain(const Recording& recording, ThreadIndex thread, const Value& value, Moment now);

}  // namespace shaderlog::debugger
