// Collects a dead program's last words from the memory that its agent shared. See lib/ipc/shared_memory.h.
#pragma once

#include "daemon/store/store.h"
#include "lib/base/file.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// Returns whether `memory` is of the kind that agents share. Reading that kind can't block or have side
// effects.
bool IsSealedMemory(const UniqueFd& memory);

// Returns whether the agent that shared `memory` may still write to it. That ends when its process dies or
// calls exec, even if a forked child has the memory too. `pid` is that process, or 0 if it can't be seen from
// here.
bool IsInUse(const UniqueFd& memory, uint32_t pid);

// Does nothing if the run has ended. Otherwise it stores what the memory holds, and ends the run. It ends as
// crashed unless the outbox holds a Goodbye. `memory` isn't trusted: it may be no descriptor, or one of any
// kind. The caller holds the run's claim.
void Salvage(Store& store, WorkerPool& workers, RunId run, const UniqueFd& memory);

}  // namespace shaderlog::daemon
