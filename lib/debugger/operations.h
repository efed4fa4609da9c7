// Which operands a scalar of an instruction's result depends on.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/debugger/data_flow.h"

namespace shaderlog::debugger {

// For `min`, `max` and `clamp`, that is only the operand which they chose. Returns nothing for a result that
// comes from outside the invocation, such as a texel.
std::optional<std::vector<Source>> InputsOf(const Replay& replay, const Source& result);

// Says where such a result comes from, as in "read from an image".
std::string DescribeOutsideResult(const Replay& replay, Moment event);

}  // namespace shaderlog::debugger
