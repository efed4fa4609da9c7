// Puts one update on the disk.
// A small update is a single append to the run's journal. Any other update goes to a segment and to the
// catalog. It takes the journal's contents along, merged into full blocks. So a run that commits one record
// at a time still has few blocks. The merging changes no record's position.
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

// Writes the update, and returns the run with its records and commands added. On failure it throws, and
// leaves the disk as it was.
//  - `stored` is the run after ApplyUpdate, and `known` are its definitions before that.
//  - The update's records take the positions after `position`.
StoredRun WriteCommit(const CommitTarget& target, StoredRun stored, const Definitions& known,
                      const Update& update, uint64_t position);

}  // namespace shaderlog::daemon
