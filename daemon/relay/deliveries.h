#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/store/sqlite.h"
#include "daemon/store/store.h"
#include "lib/base/mutex.h"
#include "lib/config/route.h"

namespace shaderlog::daemon {

// How much of one run its server has.
struct Delivery {
  uint64_t server_id = 0;  // The run's id on the server, or 0 before it has one.
  uint64_t records = 0;
  bool is_over = false;  // The server has all of the run, or the user has given up.

  bool operator==(const Delivery&) const = default;
};

// Remembers the route to each server and the delivery of each run, across restarts of the daemon. A server
// also knows how much it has, so losing this file never doubles a record. Thread-safe.
class Deliveries {
 public:
  // The file is made only once there is something to keep. Trouble with it is logged, not thrown.
  explicit Deliveries(const Store& store);

  std::optional<Route> RouteTo(const std::string& address) const EXCLUDES(mutex_);
  std::vector<std::string> Addresses() const EXCLUDES(mutex_);
  void Set(const Route& route) EXCLUDES(mutex_);
  void ForgetRoute(const std::string& address) EXCLUDES(mutex_);
  // This choice outlasts the route, so that giving a token again never sends what was withheld.
  void WithholdModules(const std::string& address, bool withholds) EXCLUDES(mutex_);
  bool WithholdsModules(const std::string& address) const EXCLUDES(mutex_);

  Delivery Of(RunId run) const EXCLUDES(mutex_);
  // Does nothing once the run's delivery is over.
  void Set(RunId run, const Delivery& delivery) EXCLUDES(mutex_);
  // Whether the run is meant for a server that doesn't have all of it yet.
  bool IsOwed(const StoredRun& stored) const EXCLUDES(mutex_);

 private:
  Database& Open() REQUIRES(mutex_);
  void Load(const Store& store) REQUIRES(mutex_);
  void Save(const std::string& sql, std::initializer_list<SqlValue> values) REQUIRES(mutex_);

  const std::string path_;
  mutable Mutex mutex_;
  std::optional<Database> database_ GUARDED_BY(mutex_);
  bool has_warned_ GUARDED_BY(mutex_) = false;
  std::map<std::string, Route> routes_ GUARDED_BY(mutex_);
  std::set<std::string> without_modules_ GUARDED_BY(mutex_);
  std::map<RunId, Delivery> runs_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::daemon
