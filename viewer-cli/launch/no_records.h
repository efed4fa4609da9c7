#pragma once

#include <span>
#include <string>

#include "lib/client/client.h"
#include "lib/config/launch_report.h"
#include "viewer-cli/render/check_coverage.h"

namespace shaderlog::cli {

// Explains why a launch logged nothing, and what to do about it. `runs` are all the runs of that launch.
// `coverage` is that of their checks.
std::string ExplainNoRecords(client::Client& client, std::span<const Run> runs, const Probes& probes = {},
                             const LaunchReport& report = {}, const CheckCoverage& coverage = {});

}  // namespace shaderlog::cli
