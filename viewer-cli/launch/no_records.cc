#include "viewer-cli/launch/no_records.h"

#include <algorithm>

#include "lib/client/runs.h"
#include "viewer-cli/launch/uncaptured.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

// What the runs of a launch show about why they logged nothing.
struct LaunchSummary {
  bool read_a_buffer = false;
  uint64_t shaders = 0;
  uint64_t logging_shaders = 0;
  uint64_t logging_shaders_run = 0;
};

bool HasUnfinishedWork(const Run& run) {
  return run.counters.uncounted_loss || !run.counters.unfinished_submits.empty();
}

bool HasWatchNotice(const Run& run) { return std::ranges::count(run.notices, "watch", &Notice::kind) != 0; }

LaunchSummary SummarizeLaunch(client::Client& client, std::span<const Run> runs) {
  LaunchSummary summary;
  client::ForEachRunContents(client, FilterForRuns(runs), [&](const client::RunContents& contents) {
    for (const auto& shader : contents.definitions.shaders()) {
      summary.read_a_buffer |= !shader->has_module() && shader->entry.empty();
      if (!shader->has_module()) continue;
      ++summary.shaders;
      if (shader->sites == 0) continue;
      ++summary.logging_shaders;
      if (contents.usage.CommandsOf(shader->id) != 0) ++summary.logging_shaders_run;
    }
  });
  return summary;
}

std::string ExplainProbesWithoutRecords(client::Client& client, std::span<const Run> runs,
                                        const Probes& probes, const CheckCoverage& coverage) {
  const bool has_work =
      std::ranges::any_of(runs, [](const Run& run) { return run.counters.dispatches != 0; });
  if (!has_work) return "the program dispatched and drew nothing";
  if (std::ranges::any_of(runs, HasUnfinishedWork)) {
    return fmt::format("the work was cut short before {}; 'shaderlog dispatches' shows what was unfinished",
                       probes.trace            ? "anything was traced"
                       : probes.checks.empty() ? "a logpoint was reached"
                                               : "--check had found anything");
  }
  const std::string capture = DescribeCaptureForNotice(runs.front());
  const std::string within = capture.empty() ? "" : "; the run captured " + capture;
  if (!probes.logpoints.empty() && !probes.trace) {
    if (SummarizeLaunch(client, runs).logging_shaders == 0)
      return "no logpoint could be set; the notices above say why";
    return fmt::format("no logpoint was reached where its condition held{}{}",
                       probes.checks.empty() ? "" : ", and --check found nothing", within);
  }
  if (probes.trace) return "no invocation that was to be traced ran" + within;
  return coverage.DescribeClean(probes.checks.Text()) + within;
}

}  // namespace

std::string ExplainNoRecords(client::Client& client, std::span<const Run> runs, const Probes& probes,
                             const LaunchReport& report, const CheckCoverage& coverage) {
  const std::vector<Uncaptured> uncaptured = FindUncaptured(runs, report);
  if (!uncaptured.empty()) return "capture was impossible: " + uncaptured.front().reason;
  if (runs.empty()) return ExplainNoDevice(report);
  if (std::ranges::count(runs, RunState::kRunning, &Run::state) != 0)
    return "none has arrived yet, but a run is still going";
  if (std::ranges::any_of(runs, HasWatchNotice))
    return "a debug buffer wasn't read; the notice above says why";
  if (probes != Probes()) return ExplainProbesWithoutRecords(client, runs, probes, coverage);

  const LaunchSummary summary = SummarizeLaunch(client, runs);
  if (summary.logging_shaders == 0 && summary.read_a_buffer) {
    return "the debug buffers were read, but held nothing to capture";
  }
  if (summary.logging_shaders == 0) {
    return fmt::format(
        "no shader has a printf ({} seen); add one, and check that the compiler keeps it, or --watch a debug "
        "buffer, or --print a variable",
        Counted(summary.shaders, "shader"));
  }
  if (summary.logging_shaders_run == 0) {
    return "the shaders with a printf were never dispatched or drawn with; 'shaderlog shaders' lists them";
  }
  if (std::ranges::any_of(runs, HasUnfinishedWork)) {
    return "shaders with a printf were submitted, but no record arrived before the work was cut short; "
           "'shaderlog dispatches' shows what was unfinished";
  }
  if (!runs.front().filter_changes.empty())
    return "shaders with a printf ran, but the run captured " + DescribeCaptureForNotice(runs.front());
  const std::vector<FilterTerm>& filter = runs.front().identity.filter;
  return fmt::format("shaders with a printf ran, but no site was reached{}; 'shaderlog sites' lists them",
                     filter.empty() ? "" : " within the capture filter " + DescribeFilter(filter));
}

}  // namespace shaderlog::cli
