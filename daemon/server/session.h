// Serves one connection, from its Hello to its end.
#pragma once

#include <functional>
#include <string>

#include "daemon/ingest/run_claims.h"
#include "daemon/relay/relays.h"
#include "daemon/remote/run_quota.h"
#include "daemon/server/connections.h"
#include "daemon/store/store.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// The parts of the daemon that all sessions share. Each is thread-safe, and outlives every session.
struct Services {
  Store& store;
  WorkerPool& workers;
  Connections& connections;
  RunClaims& claims;
  Relays& relays;
  RunQuota& quota;
  std::function<void()> stop;    // Asks the daemon to stop, and returns at once.
  std::function<void()> reopen;  // The same, but the daemon then opens its data folder again.

  // These are for the daemon's status.
  std::string socket_path;
  std::string listen;  // HOST:PORT, if other machines can connect.
  std::string config;  // The file of settings, if one was read.
  Timestamp started = 0;
};

// Finds out whether the client is an agent, a viewer or a relay, and runs that kind of session.
// Throws what the client should be told before the connection closes.
void ServeConnection(const Services& services, Connection& connection);

// Answers a viewer's requests, one at a time. Throws as ServeConnection does.
void ServeViewer(const Services& services, Connection& connection);

}  // namespace shaderlog::daemon
