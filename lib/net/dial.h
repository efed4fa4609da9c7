#pragma once

#include <cstdint>

#include "lib/config/route.h"
#include "proto/channel.h"

namespace shaderlog {

// The server didn't answer, which may pass.
class Unreachable : public Error {
 public:
  using Error::Error;
};

// A connection that a server has welcomed.
struct Dialled {
  Channel channel;
  uint64_t store = 0;
};

// Connects, verifies the server, and only then shows it the token. Throws Unreachable, also once the
// descriptor `cancel` is readable, or an Error that says which end refuses the other, and why.
Dialled Dial(const Route& route, Access access, int cancel = -1);

}  // namespace shaderlog
