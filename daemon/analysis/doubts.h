// Why a record that isn't in the store may have been logged all the same.
#pragma once

#include <string>
#include <vector>

#include "daemon/analysis/analysis.h"

namespace shaderlog::daemon {

// The ids of the sites that the scan's filter can select, in order.
std::vector<SiteId> SelectedSites(RunScan& scan);

// Reports the loss, eviction and unfinished work that may touch the scan's range.
void ReportLoss(RunScan& scan, Report& report);
// Reports that the request met an evicted range or a damaged block, if it has. Call it last.
void ReportUnread(const QueryContext& inquiry, Report& report);

// How the run captured, wherever that may have hidden some of the scan's matches, as in "only --thread 7 in
// submits 0..9". Empty if nowhere.
std::string DescribeHidingCapture(const QueryContext& inquiry, RunScan& scan);

}  // namespace shaderlog::daemon
