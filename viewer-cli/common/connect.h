// Connects the CLI to a daemon. These clients report their notices and progress on stderr.
#pragma once

#include <optional>

#include "lib/client/client.h"
#include "lib/client/endpoints.h"

namespace shaderlog::cli {

using client::Client;

// Returns nothing if no daemon listens at a local socket. It never starts one.
std::optional<Client> Connect(const client::Endpoint& endpoint);

// Starts this installation's daemon if the endpoints name no server, and no daemon is running.
Client ConnectOrLaunch(const client::Endpoints& endpoints);

}  // namespace shaderlog::cli
