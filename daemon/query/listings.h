#pragma once

#include <functional>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Whether the filter selects a command by its records. Otherwise CommandMatches says whether it does.
bool ChoosesByRecords(const Filter& filter);
bool CommandMatches(RunScan& scan, const Command& command);

// Calls `take` with the origin of each section that has selected rows, and with their number.
void CountByOrigin(const Selection& selection, const std::function<void(const Origin&, uint64_t)>& take);

// Lists the selected runs, their commands, or their definitions and how much each was used.
void AnswerListing(QueryContext& context, const ListRequest& request);

}  // namespace shaderlog::daemon
