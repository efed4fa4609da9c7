#pragma once

#include <functional>
#include <string>

#include "daemon/relay/relays.h"
#include "daemon/server/connections.h"
#include "daemon/server/run_claims.h"
#include "daemon/store/store.h"

namespace shaderlog::daemon {

// Runs a task on some other thread.
using Executor = std::function<void(std::function<void()>)>;

// What the server lends to every connection's thread.
struct Services {
  Store& store;
  Connections& connections;
  RunClaims& claims;
  Relays& relays;
  Executor workers;
  std::function<void()> stop;
  std::string socket_path;
  std::string listen;  // HOST:PORT, if other machines can connect.
  std::string config;  // The file that was read, if any.
  Timestamp started = 0;
};

}  // namespace shaderlog::daemon
