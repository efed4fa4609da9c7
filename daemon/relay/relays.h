// All the servers that this daemon sends runs to. Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/relay/relay.h"

namespace shaderlog::daemon {

struct RelayReport {
  std::string address;
  Relay::Link link;
  uint64_t runs = 0;  // The backlog.
  uint64_t records = 0;
  uint64_t ended_runs = 0;
  std::map<RunId, uint64_t> server_ids;  // Only in a report on a launch.
};

class Relays {
 public:
  // Goes on with what an earlier daemon left unsent.
  explicit Relays(const Store& store);

  // Call it before a run for that address is stored. Throws a UsageError if it isn't one.
  void Expect(const std::string& address);
  // Keeps the route for the present runs and for later ones, and tries it now.
  void Use(const Route& route);
  // With no address, all of them.
  void Retry(const std::string& address);
  // Drops the route, and sends no more of the present runs. Throws if there is nothing to forget.
  void Forget(const std::string& address);

  // One for each server. Given a launch, it counts only that one's runs.
  std::vector<RelayReport> Report(const std::string& launch = {}) const;
  bool IsOwed(const StoredRun& stored) const { return deliveries_.IsOwed(stored); }
  bool HasBacklog() const;

 private:
  Relay& RelayTo(const std::string& address);

  const Store& store_;
  Deliveries deliveries_;
  mutable std::mutex mutex_;
  std::map<std::string, Relay> relays_;
};

}  // namespace shaderlog::daemon
