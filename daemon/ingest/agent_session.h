#pragma once

#include <cstdint>

#include "daemon/common/connection.h"
#include "daemon/ingest/run_claims.h"
#include "daemon/store/store.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// As in the Hello. The first release has none of them.
struct AgentCapabilities {
  bool can_decline = false;
  bool reconnects = false;
  bool takes_probes = false;
};

// Opens or resumes an agent's run, then stores and acknowledges its messages until it hangs up. If it has
// gone without a Goodbye, this salvages what the program left. If it may be alive, the run waits for it, or
// for RunClaims::EndOrphans. Throws what the agent should be told.
void ServeAgent(Store& store, WorkerPool& workers, RunClaims& claims, Connection& connection,
                const RunIdentity& identity, uint32_t pid, AgentCapabilities capabilities = {});

}  // namespace shaderlog::daemon
