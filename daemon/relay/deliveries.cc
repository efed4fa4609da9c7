#include "daemon/relay/deliveries.h"

#include <unistd.h>

#include "daemon/common/log.h"

namespace shaderlog::daemon {
namespace {

constexpr const char* kSchema = R"(
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    PRAGMA wal_autocheckpoint = 64;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS routes (address PRIMARY KEY, token, trusted);
    CREATE TABLE IF NOT EXISTS without_modules (address PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, server_id, records, is_over);)";

}  // namespace

Deliveries::Deliveries(const Store& store) : path_(store.folder().path() + "/relay.sqlite") {
  if (access(path_.c_str(), F_OK) != 0) return;
  const MutexLock lock(mutex_);
  try {
    Load(store);
  } catch (const SystemError& error) {
    LogWarning("can't read {}: {}", path_, std::generic_category().message(error.code()));
  } catch (const Error&) {
    LogWarning("{} is damaged; relaying goes on once 'shaderlog relay' has given the token again", path_);
    database_.reset();
    for (const char* suffix : {"-wal", ""}) unlink((path_ + suffix).c_str());
  }
}

void Deliveries::Load(const Store& store) {
  Database& database = Open();
  for (Statement row = database.Select("SELECT address, token, trusted FROM routes"); row.Step();) {
    const std::string address(row.Bytes(0));
    routes_[address] = {address, std::string(row.Bytes(1)), std::string(row.Bytes(2))};
  }
  for (Statement row = database.Select("SELECT address FROM without_modules"); row.Step();)
    without_modules_.emplace(row.Bytes(0));
  std::vector<uint64_t> gone;
  for (Statement row = database.Select("SELECT run, server_id, records, is_over FROM runs"); row.Step();) {
    if (const RunId run{row.Number(0)}; store.runs().Find(run)) {
      runs_[run] = {row.Number(1), row.Number(2), row.Number(3) != 0};
    } else {
      gone.push_back(row.Number(0));
    }
  }
  for (const uint64_t run : gone) Save("DELETE FROM runs WHERE run = ?", {run});
}

Database& Deliveries::Open() {
  if (database_) return *database_;
  Database database(path_);
  database.RunScript(kSchema);
  return database_.emplace(std::move(database));
}

void Deliveries::Save(const std::string& sql, std::initializer_list<SqlValue> values) {
  try {
    Open().Run(sql, values);
  } catch (const Error& error) {
    if (has_warned_) return;
    has_warned_ = true;
    LogWarning("{}; relaying goes on, but may need the token again after a restart", error.what());
  }
}

std::optional<Route> Deliveries::RouteTo(const std::string& address) const {
  const MutexLock lock(mutex_);
  const auto found = routes_.find(address);
  return found == routes_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Deliveries::Addresses() const {
  const MutexLock lock(mutex_);
  std::vector<std::string> addresses;
  addresses.reserve(routes_.size());
  for (const auto& [address, route] : routes_) addresses.push_back(address);
  return addresses;
}

void Deliveries::Set(const Route& route) {
  const MutexLock lock(mutex_);
  Route& known = routes_[route.address];
  if (known == route) return;
  known = route;
  Save("INSERT OR REPLACE INTO routes VALUES (?, ?, ?)", {route.address, route.token, route.trusted});
}

void Deliveries::ForgetRoute(const std::string& address) {
  const MutexLock lock(mutex_);
  if (routes_.erase(address) == 0) return;
  Save("DELETE FROM routes WHERE address = ?", {address});
  // Until a checkpoint, the file, or its write-ahead log, still holds the token.
  if (database_) database_->RunScript("PRAGMA wal_checkpoint(TRUNCATE)");
}

void Deliveries::WithholdModules(const std::string& address, bool withholds) {
  const MutexLock lock(mutex_);
  // Unlike Save, these throw: a choice that a restart would forget is no protection.
  if (withholds) {
    without_modules_.insert(address);
    Open().Run("INSERT OR REPLACE INTO without_modules VALUES (?)", {address});
  } else if (without_modules_.contains(address)) {
    Open().Run("DELETE FROM without_modules WHERE address = ?", {address});
    without_modules_.erase(address);
  }
}

bool Deliveries::WithholdsModules(const std::string& address) const {
  const MutexLock lock(mutex_);
  return without_modules_.contains(address);
}

Delivery Deliveries::Of(RunId run) const {
  const MutexLock lock(mutex_);
  const auto found = runs_.find(run);
  return found == runs_.end() ? Delivery() : found->second;
}

void Deliveries::Set(RunId run, const Delivery& delivery) {
  const MutexLock lock(mutex_);
  Delivery& known = runs_[run];
  if (known.is_over || known == delivery) return;
  known = delivery;
  Save("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)",
       {static_cast<uint64_t>(run), delivery.server_id, delivery.records, uint64_t{delivery.is_over}});
}

bool Deliveries::IsOwed(const StoredRun& stored) const {
  return !stored.run.identity.relay_to.empty() && !stored.relayed && !Of(stored.run.id).is_over;
}

}  // namespace shaderlog::daemon
