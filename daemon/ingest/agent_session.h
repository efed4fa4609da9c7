#pragma once

#include <cstdint>

#include "daemon/common/connection.h"
#include "daemon/common/worker_pool.h"
#include "daemon/ingest/run_claims.h"
#include "daemon/store/store.h"

namespace shaderlog::daemon {

// Opens or resumes an agent's run, then stores and acknowledges its messages until it hangs up. If it hangs
// up without a Goodbye, this salvages what the program left. Throws what the agent should be told.
void ServeAgent(Store& store, WorkerPool& workers, RunClaims& claims, Connection& connection,
                const RunIdentity& identity, uint32_t pid);

}  // namespace shaderlog::daemon
