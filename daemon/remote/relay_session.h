#pragma once

#include "daemon/store/store.h"
#include "proto/channel.h"

namespace shaderlog::daemon {

// Stores the runs that another daemon relays, and answers each message with a receipt or a refusal. This is
// the server's end of daemon/relay. It ends only by throwing: Disconnected, or what the sender should be
// told.
void ServeRelay(Store& store, Channel& channel);

}  // namespace shaderlog::daemon
