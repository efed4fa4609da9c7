#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "daemon/server/gate_options.h"
#include "daemon/store/limits.h"

namespace shaderlog::daemon {

struct ServerOptions {
  std::string socket;
  std::string data_dir;
  StoreLimits limits;
  std::optional<std::chrono::microseconds> idle_exit;  // How long to go on without a connection.
  GateOptions gate;
  std::string config;  // The file that these came from, if any.
};

// Serves until a signal, a viewer or idleness stops it. Throws if it can't start.
void RunServer(const ServerOptions& options);

}  // namespace shaderlog::daemon
