#pragma once

#include <string>

#include "lib/client/client.h"
#include "lib/client/endpoints.h"

namespace shaderlog::client {

// Connects to the server if the endpoints read from one, and otherwise to the local daemon. If none is
// running, it first starts `daemon_program`, which is the path of shaderlogd. That daemon outlives this
// process, and exits once it has been idle for a while. If it won't start, this throws the daemon's own
// reason.
Client ConnectOrLaunch(const Endpoints& endpoints, const std::string& daemon_program, Listener& listener);

}  // namespace shaderlog::client
