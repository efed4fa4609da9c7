#pragma once

#include <span>
#include <vector>

#include "daemon/ingest/run_claims.h"
#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

// Asks agents to change their capture filter or their probes, and returns their runs once all of them have.
// `which` chooses among the running runs. If it is empty, it means the latest of them. Each result ends with
// this change.
//
// If a run ends first, or its agent falls silent for too long, this throws an Error that gives the outcome
// for each run. The others keep the change.
std::vector<Run> ChangeCaptureFilter(const QueryContext& context, RunClaims& claims,
                                     std::span<const FilterTerm> which, FilterChange change);

}  // namespace shaderlog::daemon
