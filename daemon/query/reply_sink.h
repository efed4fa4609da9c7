// How the code that answers requests reaches a viewer, without knowing of sockets. daemon/server implements
// these over a connection, and tests implement them in memory.
#pragma once

#include <optional>

#include "lib/base/time.h"
#include "proto/messages.h"

namespace shaderlog::daemon {

// Takes the replies to a request, in order. Only the thread that answers the request calls it. Either method
// may throw, which abandons the request.
class ReplySink {
 public:
  virtual ~ReplySink() = default;

  // May wait for a slow viewer, so the caller must hold no lock. Move large replies in.
  virtual void Send(Reply reply) = 0;
  // Throws if nobody wants the answer any more. Long work calls it now and then.
  virtual void CheckCancelled() const = 0;
};

// Delivers what a viewer tells its running tail.
class TailControlSource {
 public:
  virtual ~TailControlSource() = default;

  // Waits for the next control. Returns nothing at the deadline, or once the descriptor `wake` is readable.
  virtual std::optional<TailControl> Receive(Clock::time_point deadline, int wake) = 0;
};

}  // namespace shaderlog::daemon
