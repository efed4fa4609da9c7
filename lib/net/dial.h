#pragma once

#include <cstdint>

#include "lib/config/route.h"
#include "proto/channel.h"

namespace shaderlog {

// Thrown when the server doesn't answer. A later attempt may succeed.
class Unreachable : public Error {
 public:
  using Error::Error;
};

// A connection that a server has welcomed.
struct Dialled {
  Channel channel;
  uint64_t store = 0;
  uint32_t revision = 0;
};

// Connects to a server and verifies its certificate, and only then sends the token.
// - Throws Unreachable if the server doesn't answer, or once the descriptor `cancel` is readable.
// - Throws an Error if either end refuses the other, and says why.
Dialled Dial(const Route& route, Access access, int cancel = -1);

}  // namespace shaderlog
