#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/relay/relay.h"
#include "lib/base/mutex.h"
#include "proto/messages.h"

namespace shaderlog::daemon {

// Owns a Relay for each server that this daemon sends runs to. Thread-safe.
class Relays {
 public:
  // Resumes sending whatever an earlier daemon left unsent.
  explicit Relays(const Store& store);

  // Starts a relay to the address, if there is none. Call it before a run for that address is stored.
  // Throws a UsageError unless the address is HOST:PORT.
  void Expect(const std::string& address) EXCLUDES(mutex_);
  // Keeps the route for the present runs and for later ones, and tries it now.
  void Use(const Route& route) EXCLUDES(mutex_);
  // Tries the server now. An empty address means every server.
  void Retry(const std::string& address) EXCLUDES(mutex_);
  // Drops the route, and sends no more of the present runs. Throws if there is nothing to forget.
  void Forget(const std::string& address) EXCLUDES(mutex_);

  // Says whether runs go to that server without their modules from now on. Throws if that can't be saved.
  void WithholdModules(const std::string& address, bool withholds) {
    deliveries_.WithholdModules(address, withholds);
  }
  // Returns a status for each server. Given a launch, it counts only that launch's runs, and lists their ids.
  // A run that can't be sent is a status's problem, and for the run's own launch the link counts as down.
  std::vector<RelayStatus> Statuses(const std::string& launch = {}) const EXCLUDES(mutex_);
  bool IsOwed(const StoredRun& stored) const { return deliveries_.IsOwed(stored); }
  bool HasBacklog() const EXCLUDES(mutex_);

 private:
  Relay& RelayTo(const std::string& address) REQUIRES(mutex_);

  const Store& store_;
  Deliveries deliveries_;
  mutable Mutex mutex_;  // It is taken before a relay's lock, the deliveries' and the run table's.
  std::map<std::string, Relay> relays_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::daemon
