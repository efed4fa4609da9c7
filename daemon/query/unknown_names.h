#pragma once

#include <span>

#include "daemon/query/query_context.h"
#include "lib/record/filter.h"

namespace shaderlog::daemon {

// Sends a notice for each --site, --shader, --entry and --label that names nothing in any of these runs, with
// the nearest names that they have. An empty answer would otherwise read as code that was never reached.
void ReportUnknownNames(QueryContext& context, const Filter& filter, std::span<const RunPointer> runs);

}  // namespace shaderlog::daemon
