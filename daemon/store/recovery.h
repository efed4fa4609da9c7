// Brings the catalog in line with the files, whatever stopped the last daemon. Rebuilding a catalog is the
// same work, starting from an empty one.
#pragma once

#include <optional>
#include <vector>

#include "daemon/store/catalog.h"
#include "daemon/store/emptied_runs.h"
#include "daemon/store/store_folder.h"

namespace shaderlog::daemon {

// Indexes each segment whose size isn't what the catalog says, cuts off unfinished commits, and reads the
// journals back. A run that turns out to be damaged gets a notice. If the catalog does, it is rebuilt.
std::vector<StoredRun> Recover(const StoreFolder& folder, Catalog& catalog, const EmptiedRuns& emptied);

// Adds a run of an open store to a catalog that lacks it. If its segments turn out to be damaged or missing,
// this returns the run as it now is.
std::optional<StoredRun> Reindex(const StoreFolder& folder, Catalog& catalog, const StoredRun& stored);

}  // namespace shaderlog::daemon
