// Stores the packets that a dead agent never took from log memory, and the records that it held back.
#pragma once

#include <span>

#include "daemon/store/store.h"
#include "lib/base/file.h"
#include "lib/ipc/shared_memory.h"

namespace shaderlog::daemon {

// `stored` must already have all the agent's messages. This adds to `counters` what the log memories say was
// lost. Throws if one of `logs` doesn't lie within `memory`.
void SalvageLogs(Store& store, const RunPointer& stored, const UniqueFd& memory,
                 std::span<const SharedLogMemory> logs, RunCounters& counters);

}  // namespace shaderlog::daemon
