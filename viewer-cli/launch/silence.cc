#include "viewer-cli/launch/silence.h"

#include <algorithm>

#include "viewer-cli/client/run_contents.h"

namespace shaderlog::cli {
namespace {

struct Clues {
  std::string obstacle;  // The first reason given for not capturing.
  bool has_watch_notice = false;
  bool read_a_buffer = false;
  uint64_t shaders = 0;
  uint64_t logging_shaders = 0;
  uint64_t logging_shaders_run = 0;
};

bool HasUnfinishedWork(const Run& run) {
  return run.counters.uncounted_loss || !run.counters.unfinished_submits.empty();
}

void Gather(const RunContents& contents, Clues& clues) {
  for (const auto& shader : contents.definitions.shaders()) {
    clues.read_a_buffer |= !shader->has_module() && shader->entry.empty();
    if (!shader->has_module()) continue;
    if (clues.obstacle.empty()) clues.obstacle = shader->problem;
    ++clues.shaders;
    if (shader->sites == 0) continue;
    ++clues.logging_shaders;
    if (contents.usage.CommandsOf(shader->id) != 0) ++clues.logging_shaders_run;
  }
  for (const Notice& notice : contents.run.notices) {
    if (clues.obstacle.empty() && notice.kind == "capture") clues.obstacle = notice.text;
    clues.has_watch_notice |= notice.kind == "watch";
  }
}

std::string ExplainQuietProbes(const Clues& clues, const Probes& probes, std::span<const Run> runs) {
  const bool has_work =
      std::ranges::any_of(runs, [](const Run& run) { return run.counters.dispatches != 0; });
  if (!has_work) return "the program dispatched and drew nothing";
  const std::string capture = DescribeCapture(runs.front());
  const std::string within = capture.empty() ? "" : "; the run captured " + capture;
  if (probes.trace) return "no invocation that was to be traced ran" + within;
  return fmt::format("--check {} found nothing in {}{}", probes.checks.Text(),
                     Counted(clues.shaders, "shader"), within);
}

}  // namespace

std::string ExplainSilence(Client& client, std::span<const Run> runs, const Probes& probes) {
  if (runs.empty()) {
    return "the layer saw no Vulkan device; the code may have run on the CPU, or the layer wasn't loaded "
           "('shaderlog doctor' checks that)";
  }
  Clues clues;
  ForEachRunContents(client, FilterForRuns(runs), [&](const RunContents& run) { Gather(run, clues); });

  if (!clues.obstacle.empty()) return "capture was impossible: " + clues.obstacle;
  if (clues.has_watch_notice) return "a debug buffer wasn't read; the notice above says why";
  if (probes != Probes() && std::ranges::none_of(runs, HasUnfinishedWork))
    return ExplainQuietProbes(clues, probes, runs);
  if (clues.logging_shaders == 0 && clues.read_a_buffer) {
    return "the debug buffers were read, but held nothing to capture";
  }
  if (clues.logging_shaders == 0) {
    return fmt::format(
        "no shader has a printf ({} seen); add one, and check that the compiler keeps it, or --watch a debug "
        "buffer",
        Counted(clues.shaders, "shader"));
  }
  if (clues.logging_shaders_run == 0) {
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
