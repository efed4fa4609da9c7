// What the daemon remembers of relaying across its restarts: the routes, and how much of each run has
// arrived. Servers know the latter too, so forgetting it never doubles a record. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/sqlite.h"
#include "daemon/store/store.h"
#include "lib/config/route.h"

namespace shaderlog::daemon {

struct Delivery {
  uint64_t server_id = 0;  // The run's id there, or 0 before it has one.
  uint64_t records = 0;
  bool is_over = false;  // The server has it all, or the user has given up.

  bool operator==(const Delivery&) const = default;
};

class Deliveries {
 public:
  // Its file is made only once there is something to keep. Trouble with it is logged, not thrown.
  explicit Deliveries(const Store& store);

  std::optional<Route> RouteTo(const std::string& address) const;
  std::vector<std::string> Addresses() const;
  void Set(const Route& route);
  void ForgetRoute(const std::string& address);

  Delivery Of(RunId run) const;
  // Ignored once the delivery is over.
  void Set(RunId run, const Delivery& delivery);
  // Whether the run is for a server, which doesn't have all of it yet.
  bool IsOwed(const StoredRun& stored) const;

 private:
  Database& Open();
  void Load(const Store& store);
  void Save(const std::string& sql, std::initializer_list<SqlValue> values);

  const std::string path_;
  mutable std::mutex mutex_;
  std::optional<Database> database_;
  bool has_warned_ = false;
  std::map<std::string, Route> routes_;
  std::map<RunId, Delivery> runs_;
};

}  // namespace shaderlog::daemon
