// Evaluates --where's language in a frame. A name is one of the shader's variables, or else a field such as
// `thread`.
#pragma once

#include <string_view>

#include "lib/debugger/frame.h"
#include "lib/expression/expression.h"

namespace shaderlog::debugger {

// Thrown where an expression has no value, as for a name that isn't in scope, or an operand that is optimized
// out.
class NoValue : public Error {
 public:
  using Error::Error;
};

// A variable, or a part of one, gives its whole value. Anything else gives one number, named `text`. Both
// throw an Error that says what is wrong.
Value Evaluate(const Frame& frame, const Expression& expression, std::string_view text);
Value Evaluate(const Frame& frame, std::string_view text);

bool Holds(const Frame& frame, const Expression& condition);

// Returns the names that its paths start with: "lights" for "lights[2].power > 1".
std::vector<std::string> RootsOf(const Expression& expression);

}  // namespace shaderlog::debugger
