#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "daemon/store/catalog.h"
#include "daemon/store/emptied_runs.h"
#include "daemon/store/limits.h"
#include "daemon/store/module_store.h"
#include "daemon/store/run_table.h"
#include "daemon/store/store_folder.h"

namespace shaderlog::daemon {

// The size that StoreLimits::max_bytes applies to.
inline uint64_t DiskBytes(const RunTable& runs, const Catalog& catalog, const EmptiedRuns& emptied,
                          const ModuleStore& modules) {
  return runs.totals().disk_bytes + catalog.disk_bytes() + emptied.disk_bytes() + modules.disk_bytes();
}

// Removes the files and the catalog's rows of runs that Retention has forgotten, and the modules that only
// they had. That can take long, and nothing else writes to them any more, so it needs no lock.
void RemoveForgotten(const StoreFolder& folder, Catalog& catalog, ModuleStore& modules,
                     std::span<const RunPointer> runs);

// Evicts segments and forgets runs. The caller holds the store's write lock.
class Retention {
 public:
  // How many runs stay listed after all their records are evicted.
  static constexpr uint64_t kMaxEmptiedRuns = 1000;

  Retention(const StoreFolder& folder, Catalog& catalog, EmptiedRuns& emptied, ModuleStore& modules,
            RunTable& runs, const StoreLimits& limits)
      : folder_(folder),
        catalog_(catalog),
        emptied_(emptied),
        modules_(modules),
        runs_(runs),
        limits_(limits) {}

  // Evicts the oldest segments, of any run, until `bytes` more fit under the cap. It is cheap if they already
  // do.
  void MakeRoom(uint64_t bytes);
  // Applies all the limits. Returns the runs that it has forgotten, for RemoveForgotten.
  [[nodiscard]] std::vector<RunPointer> Sweep();
  // Takes the runs out of the table, and returns them as they last were, for RemoveForgotten.
  [[nodiscard]] std::vector<RunPointer> Forget(std::span<const RunPointer> runs);

 private:
  uint64_t disk_bytes() const { return DiskBytes(runs_, catalog_, emptied_, modules_); }
  void EvictFirstSegment(RunId id);
  std::vector<RunPointer> FindSurplusRuns() const;
  void SaveEmptied();

  const StoreFolder& folder_;
  Catalog& catalog_;
  EmptiedRuns& emptied_;
  ModuleStore& modules_;
  RunTable& runs_;
  const StoreLimits& limits_;
  bool is_emptied_saved_ = false;  // Whether that list is up to date.
};

}  // namespace shaderlog::daemon
