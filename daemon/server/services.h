#pragma once

#include <functional>
#include <string>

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
  Executor workers;
  std::function<void()> stop;
  std::string socket_path;
  Timestamp started = 0;
};

}  // namespace shaderlog::daemon
