// Puts one update on the disk.
//
// A small one is a single append to the run's journal. Any other goes to a segment and the catalog, and takes
// the journal's contents along, merged into full blocks. So a run that commits one record at a time still has
// few blocks, and positions never change.
#pragma once

#include <cstdint>

#include "daemon/store/catalog.h"
#include "daemon/store/limits.h"
#include "daemon/store/store_folder.h"
#include "daemon/store/update.h"

namespace shaderlog::daemon {

struct CommitTarget {
  const StoreFolder& folder;
  Catalog& catalog;
  const StoreLimits& limits;
};

// `stored` has had ApplyUpdate, before which its definitions were `known`. The update's records take the
// positions after `position`. Returns the run with them added, or throws and leaves the disk as it was.
StoredRun WriteCommit(const CommitTarget& target, StoredRun stored, const Definitions& known,
                      const Update& update, uint64_t position);

}  // namespace shaderlog::daemon
