#include "viewer-cli/launch/silence.h"

#include <algorithm>

#include "viewer-cli/client/run_contents.h"

namespace shaderlog::cli {
namespace {

struct Evidence {
  std::string obstacle;  // The first reason given for not capturing.
  bool has_watch_notice = false;
  bool read_a_buffer = false;
  uint64_t shaders = 0;
  uint64_t logging_shaders = 0;
  uint64_t logging_shaders_run = 0;
};

bool HasUnfinishedWork(const Run& run) {
  return run.tally.uncounted_loss || !run.tally.unfinished_submits.empty();
}

void Gather(const RunContents& contents, Evidence& evidence) {
  for (const auto& shader : contents.definitions.shaders()) {
    evidence.read_a_buffer |= !shader->has_module() && shader->entry.empty();
    if (!shader->has_module()) continue;
    if (evidence.obstacle.empty()) evidence.obstacle = shader->problem;
    ++evidence.shaders;
    if (shader->sites == 0) continue;
    ++evidence.logging_shaders;
    if (contents.usage.CommandsOf(shader->id) != 0) ++evidence.logging_shaders_run;
  }
  for (const Notice& notice : contents.run.notices) {
    if (evidence.obstacle.empty() && notice.kind == "capture") evidence.obstacle = notice.text;
    evidence.has_watch_notice |= notice.kind == "watch";
  }
}

}  // namespace

std::string ExplainSilence(Client& client, std::span<const Run> runs) {
  if (runs.empty()) {
    return "the layer saw no Vulkan device; the code may have run on the CPU, or the layer wasn't loaded "
           "('shaderlog doctor' checks that)";
  }
  Evidence evidence;
  ForEachRunContents(client, FilterForRuns(runs), [&](const RunContents& run) { Gather(run, evidence); });

  if (!evidence.obstacle.empty()) return "capture was impossible: " + evidence.obstacle;
  if (evidence.has_watch_notice) return "a debug buffer wasn't read; the notice above says why";
  if (evidence.logging_shaders == 0 && evidence.read_a_buffer) {
    return "the debug buffers were read, but held nothing to capture";
  }
  if (evidence.logging_shaders == 0) {
    return fmt::format(
        "no shader has a printf ({} seen); add one, and check that the compiler keeps it, or --watch a debug "
        "buffer",
        Counted(evidence.shaders, "shader"));
  }
  if (evidence.logging_shaders_run == 0) {
    return "the shaders with a printf were never dispatched or drawn with; 'shaderlog shaders' lists them";
  }
  if (std::ranges::any_of(runs, HasUnfinishedWork)) {
    return "shaders with a printf were submitted, but no record arrived before the work was cut short; "
           "'shaderlog dispatches' shows what was unfinished";
  }
  if (!runs.front().filter_changes.empty())
    return "shaders with a printf ran, but the run captured " + DescribeCapture(runs.front());
  const std::vector<FilterTerm>& filter = runs.front().identity.filter;
  return fmt::format("shaders with a printf ran, but no site was reached{}; 'shaderlog sites' lists them",
                     filter.empty() ? "" : " within the capture filter " + DescribeFilter(filter));
}

}  // namespace shaderlog::cli
