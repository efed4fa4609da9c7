// Answers the requests that list a run's commands and definitions.
#pragma once

#include <span>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

void ListDispatches(const QueryContext& inquiry, std::span<const RunPointer> runs);
void ListDefinitions(const QueryContext& inquiry, std::span<const RunPointer> runs);

}  // namespace shaderlog::daemon
