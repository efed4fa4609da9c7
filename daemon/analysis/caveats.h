// Finds the caveats of an analysis: the reasons why a record may have been logged although the store lacks
// it.
#pragma once

#include <string>
#include <vector>

#include "daemon/analysis/analysis.h"

namespace shaderlog::daemon {

// Returns the ids of the sites that the scan's filter can select, in order.
std::vector<SiteId> SelectedSites(RunScan& scan);

// Reports the loss, eviction and unfinished work that may touch the scan's range.
void ReportLoss(RunScan& scan, Report& report);
// Reports that the request met an evicted range or a damaged block, if it has. Call it last.
void ReportUnread(const QueryContext& context, Report& report);

// Describes the run's capture filters that may have hidden some of the scan's matches, as in "only --thread 7
// in submits 0..9", and the lack of probes that it had at other times. Returns an empty string if none may
// have.
std::string DescribeHidingCapture(RunScan& scan);
// Whether the run left out any of the scan's commands whole, by their numbers or because capture was off.
bool SkippedCommands(RunScan& scan);

}  // namespace shaderlog::daemon
