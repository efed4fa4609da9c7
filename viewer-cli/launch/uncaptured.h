// Finds what a launch left uncaptured, by comparing what its processes reported with what the daemon has.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/config/launch_report.h"
#include "lib/record/run.h"

namespace shaderlog::cli {

// A process, device or shader whose records the daemon doesn't have.
struct Uncaptured {
  std::string subject;  // As in "run 3" or "process 12 (app)".
  std::string reason;
  bool is_notice = false;  // Whether the reason is one of its run's stored notices.

  std::string Text() const { return subject + ": " + reason; }
};

// `runs` are all the runs of the launch. Released agents write no report, so their notices count too.
std::vector<Uncaptured> FindUncaptured(std::span<const Run> runs, const LaunchReport& report);

// Explains a launch that has no run, and nothing uncaptured.
std::string ExplainNoDevice(const LaunchReport& report);

}  // namespace shaderlog::cli
