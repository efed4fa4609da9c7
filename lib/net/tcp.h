// TCP sockets, all non-blocking. A connection whose peer has vanished fails within half a minute of silence.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/base/file.h"
#include "lib/base/time.h"
#include "lib/config/route.h"

namespace shaderlog {

// A socket for each of the host's addresses. If the port is 0, it becomes the one that was chosen.
std::vector<UniqueFd> ListenOn(HostPort& address);

struct Arrival {
  UniqueFd socket;
  std::string peer;     // Its IP address...
  std::string network;  // ...and the bytes of that which one machine can't vary at will.
};

// None if nobody is waiting.
std::optional<Arrival> AcceptFrom(const UniqueFd& listener);

// Tries each of the host's addresses. Throws at the deadline, or once the descriptor `cancel` is readable.
UniqueFd ConnectTo(const HostPort& address, Clock::time_point deadline, int cancel);

// Returns false at the deadline, or once the descriptor `cancel` is readable.
bool AwaitEvents(int socket, short events, Clock::time_point deadline, int cancel);

// Makes the connection fail as soon if what it sends isn't taken. Not for a peer that may pause its reading.
void LimitStalls(const UniqueFd& socket);

}  // namespace shaderlog
