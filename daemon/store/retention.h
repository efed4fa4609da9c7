#pragma once

#include <cstdint>

#include "daemon/store/catalog.h"
#include "daemon/store/limits.h"
#include "daemon/store/run_table.h"
#include "daemon/store/store_folder.h"

namespace shaderlog::daemon {

// The size that StoreLimits::max_bytes applies to.
inline uint64_t DiskBytes(const RunTable& runs, const Catalog& catalog) {
  return runs.totals().disk_bytes + catalog.disk_bytes();
}

// Evicts segments and deletes runs. The caller holds the store's write lock.
class Retention {
 public:
  // How many runs stay listed after all their records are evicted.
  static constexpr uint64_t kMaxEmptiedRuns = 1000;

  Retention(const StoreFolder& folder, Catalog& catalog, RunTable& runs, const StoreLimits& limits)
      : folder_(folder), catalog_(catalog), runs_(runs), limits_(limits) {}

  // Evicts the oldest segments, of any run, until `bytes` more fit under the cap. It is cheap if they already
  // do.
  void MakeRoom(uint64_t bytes);
  // Applies all the limits.
  void Sweep();
  void Delete(const StoredRun& stored);

 private:
  void EvictFirstSegment(RunId id);
  void ForgetOldRuns();

  const StoreFolder& folder_;
  Catalog& catalog_;
  RunTable& runs_;
  const StoreLimits& limits_;
};

}  // namespace shaderlog::daemon
