#pragma once

#include <optional>
#include <string>

#include "lib/client/client.h"
#include "lib/client/endpoints.h"

namespace shaderlog::client {

// Connects to the local daemon, and returns nothing if none is running. If that daemon has no socket for the
// moment, this waits for it to make one or to exit.
std::optional<Client> ConnectIfRunning(const Endpoints& endpoints, Listener& listener);

// Connects to the server if the endpoints read from one, and otherwise to the local daemon. If none is
// running, it first starts `daemon_program`, which is the path of shaderlogd. That daemon outlives this
// process, and exits once it has been idle for a while. If it won't start, this throws the daemon's own
// reason.
Client ConnectOrLaunch(const Endpoints& endpoints, const std::string& daemon_program, Listener& listener);

}  // namespace shaderlog::client
