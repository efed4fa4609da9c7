#pragma once

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Whether the filter selects a command by its records. Otherwise CommandMatches says whether it does.
bool ChoosesByRecords(const Filter& filter);
bool CommandMatches(RunScan& scan, const Command& command);

// Lists the selected runs, their commands, or their definitions and how much each was used.
void AnswerListing(QueryContext& context, const ListRequest& request);

}  // namespace shaderlog::daemon
