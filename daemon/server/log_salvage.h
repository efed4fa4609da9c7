// Stores the packets that a dead agent never took from log memory.
#pragma once

#include <span>

#include "daemon/store/store.h"
#include "lib/base/file.h"
#include "lib/ipc/shared_memory.h"

namespace shaderlog::daemon {

// `stored` has all the agent's messages. Adds to `counters` what the memories say was lost.
// Throws if one isn't where it is said to be.
void SalvageLogs(Store& store, const RunPointer& stored, const UniqueFd& memory,
                 std::span<const SharedLogMemory> logs, RunCounters& counters);

}  // namespace shaderlog::daemon
