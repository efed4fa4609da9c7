#pragma once

#include "daemon/common/connection.h"
#include "daemon/remote/run_quota.h"
#include "daemon/store/store.h"

namespace shaderlog::daemon {

// Stores the runs that another daemon relays, and answers each message with a receipt or a refusal. This is
// the server's end of daemon/relay. It ends only by throwing: Disconnected, or what the sender should be
// told.
void ServeRelay(Store& store, RunQuota& quota, Connection& connection);

}  // namespace shaderlog::daemon
