// Brings the catalog in line with the files, whatever stopped the last daemon. Rebuilding a catalog is the
// same work, starting from an empty one.
#pragma once

#include <vector>

#include "daemon/store/catalog.h"
#include "daemon/store/store_folder.h"

namespace shaderlog::daemon {

// Indexes each segment whose size isn't what the catalog says, cuts off unfinished commits, and reads the
// journals back. A run that turns out to be damaged gets a notice.
std::vector<StoredRun> Recover(const StoreFolder& folder, Catalog& catalog);

}  // namespace shaderlog::daemon
