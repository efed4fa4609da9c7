#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "daemon/store/store.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// Bounds the runs that each write token holds open, since the store keeps a run in memory until it ends. A
// run counts from when the token opens it until it ends or is deleted, whether or not its sender is
// connected. Thread-safe.
class RunQuota {
 public:
  RunQuota(Store& store, uint64_t max_open_runs) : store_(store), max_open_runs_(max_open_runs) {}

  // Calls Store::OpenRelayedRun. Throws instead if the run is new, and the token is at its limit.
  RunPointer Open(const std::string& token_digest, const RunIdentity& identity) EXCLUDES(mutex_);

 private:
  Store& store_;
  const uint64_t max_open_runs_;
  Mutex mutex_;  // It is taken before the store's locks.
  // By the token's digest. Runs that have ended are removed only when a set is full.
  std::map<std::string, std::set<RunId>> opened_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::daemon
