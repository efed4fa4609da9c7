// TCP sockets, all non-blocking. A connection whose peer has vanished fails within half a minute of silence.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/base/file.h"
#include "lib/base/time.h"
#include "lib/config/route.h"

namespace shaderlog {

// Returns a listening socket for each of the host's addresses. If the port is 0, it is set to the chosen one.
std::vector<UniqueFd> ListenOn(HostPort& address);

// An accepted connection.
struct Arrival {
  UniqueFd socket;
  std::string peer;     // The peer's IP address.
  std::string network;  // The part of that address that one machine can't vary: all of IPv4, or an IPv6 /64.
};

// Accepts a connection. Returns nothing if none is waiting.
std::optional<Arrival> AcceptFrom(const UniqueFd& listener);

// Tries each of the host's addresses. Throws at the deadline, or once the descriptor `cancel` is readable.
UniqueFd ConnectTo(const HostPort& address, Clock::time_point deadline, int cancel);

// Waits for poll() events on a socket. Returns false at the deadline, or once `cancel` is readable.
bool AwaitEvents(int socket, short events, Clock::time_point deadline, int cancel);

// Makes the connection also fail if the peer takes no data for half a minute. Don't use it for a peer that
// may pause its reading.
void LimitStalls(const UniqueFd& socket);

}  // namespace shaderlog
