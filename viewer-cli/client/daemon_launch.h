#pragma once

#include "viewer-cli/client/client.h"
#include "viewer-cli/client/places.h"

namespace shaderlog::cli {

// Connects to the server, or else to the daemon, first starting one if there is none. Throws the daemon's own
// reason if it won't start.
Client ConnectOrLaunch(const Places& places);

}  // namespace shaderlog::cli
