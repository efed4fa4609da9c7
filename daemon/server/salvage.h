// Collects a dead program's last words from the memory that its agent shared. See lib/ipc/shared_memory.h.
#pragma once

#include "daemon/server/services.h"
#include "lib/base/file.h"

namespace shaderlog::daemon {

// Ends the run: as crashed, unless its outbox holds a Goodbye. `memory` may be empty, or anything at all.
// The caller holds the run's claim.
void Salvage(Store& store, const Executor& workers, RunId run, const UniqueFd& memory);

}  // namespace shaderlog::daemon
