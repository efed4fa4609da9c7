#pragma once

#include <span>

#include "daemon/query/criteria.h"
#include "daemon/query/query_context.h"
#include "lib/record/filter.h"

namespace shaderlog::daemon {

// Sends a notice for each --site, --shader, --entry and --label that names nothing in any of these runs, with
// the nearest names that they have. An empty answer would otherwise read as code that was never reached.
void ReportUnknownNames(QueryContext& context, const Filter& filter, std::span<const RunPointer> runs);

// Throws a UsageError if a condition can't match at any site of the scope's runs, and reports unknown names.
void CheckFilter(QueryContext& context, const Scope& scope);

}  // namespace shaderlog::daemon
