#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "daemon/common/log.h"
#include "daemon/remote/tls_listener.h"
#include "daemon/store/limits.h"

namespace shaderlog::daemon {

struct ServerOptions {
  std::string socket;
  std::string data_dir;
  StoreLimits limits;
  std::optional<std::chrono::microseconds> idle_exit;  // How long to go on without a connection.
  RemoteOptions remote;
  LogLevel log_level = LogLevel::kInfo;
  std::string config;  // The file that these options came from, if any.
};

// Serves until a signal, a viewer or idleness stops the daemon. Throws if it can't start.
// If its socket or its store is removed meanwhile, it makes a new one.
// Call it before the process has any other thread.
void RunServer(const ServerOptions& options);

}  // namespace shaderlog::daemon
