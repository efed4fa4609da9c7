#include "viewer-cli/launch/uncaptured.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lib/base/text.h"
#include "viewer-cli/launch/loader_settings.h"

namespace shaderlog::cli {
namespace {

std::string NameOf(const Run& run) { return fmt::format("run {}", static_cast<uint64_t>(run.id)); }

// Looks up what the daemon and the report each know about a run.
class LaunchIndex {
 public:
  LaunchIndex(std::span<const Run> runs, const LaunchReport& report) {
    for (const Run& run : runs) runs_[run.identity.uuid] = &run;
    for (const LaunchReport::Entry& entry : report.entries) {
      if (entry.event == LaunchEvent::kDisconnected) disconnections_[entry.run_uuid] = entry.reason;
      if (entry.event == LaunchEvent::kConnected) disconnections_.erase(entry.run_uuid);
    }
  }

  // Null if the daemon doesn't have it.
  const Run* FindRun(const std::string& uuid) const {
    const auto found = runs_.find(uuid);
    return found == runs_.end() ? nullptr : found->second;
  }

  // Why the run had no daemon when it last reported. Empty if it had one.
  std::string_view Disconnection(const std::string& uuid) const {
    const auto found = disconnections_.find(uuid);
    return found == disconnections_.end() ? std::string_view() : found->second;
  }

 private:
  std::map<std::string, const Run*> runs_;
  std::map<std::string, std::string> disconnections_;
};

void AddFromRun(const Run& run, const LaunchIndex& index, std::vector<Uncaptured>& found) {
  for (const Notice& notice : run.notices) {
    if (notice.kind == "capture") found.push_back({NameOf(run), notice.text, true});
  }
  if (run.has_final_counters || run.state == RunState::kRunning) return;
  // A program that crashes while connected is no case of this: the daemon salvages its records.
  if (const std::string_view reason = index.Disconnection(run.identity.uuid); !reason.empty()) {
    found.push_back({NameOf(run), fmt::format("its end never reached the daemon: {}", reason)});
  } else if (run.state != RunState::kCrashed) {
    found.push_back({NameOf(run), "part of it went to another daemon's store"});
  }
}

void AddFromEntry(const LaunchReport::Entry& entry, const LaunchIndex& index,
                  std::vector<Uncaptured>& found) {
  const Run* run = index.FindRun(entry.run_uuid);
  if (entry.event == LaunchEvent::kRunBegan && run == nullptr) {
    const std::string_view reason = index.Disconnection(entry.run_uuid);
    found.push_back({entry.process,
                     reason.empty() ? "the daemon doesn't have its run, which was deleted or went elsewhere"
                                    : fmt::format("its run never reached the daemon: {}", reason)});
  }
  if (entry.event != LaunchEvent::kUncaptured) return;
  // The report may have cut the text short.
  const auto is_same = [&](const Notice& notice) { return notice.text.starts_with(entry.reason); };
  if (run == nullptr) {
    found.push_back({entry.process, entry.reason});
  } else if (std::ranges::none_of(run->notices, is_same)) {
    found.push_back({NameOf(*run), entry.reason});
  }
}

}  // namespace

std::vector<Uncaptured> FindUncaptured(std::span<const Run> runs, const LaunchReport& report) {
  const LaunchIndex index(runs, report);
  std::vector<Uncaptured> found;
  for (const Run& run : runs) AddFromRun(run, index, found);
  for (const LaunchReport::Entry& entry : report.entries) AddFromEntry(entry, index, found);
  // Any record shows that the printfs did reach the agent.
  if (!runs.empty() && std::ranges::all_of(runs, [](const Run& run) { return run.records == 0; })) {
    const auto problem = FindLoaderSettingsProblem();
    if (problem && problem->puts_validation_above)
      found.push_back({"every shader", problem->TextWithRemedy()});
  }
  if (!report.is_whole) {
    found.push_back(
        {"a process", fmt::format("it couldn't report what it captured, since the file in ${} was "
                                  "removed or couldn't be written",
                                  kLaunchReportVariable)});
  }
  return found;
}

std::string ExplainNoDevice(const LaunchReport& report) {
  constexpr std::string_view kOpening = "the layer saw no Vulkan device";
  if (report.Has(LaunchEvent::kJudgedApart))
    return "the program's own 'shaderlog run' commands have its runs";
  if (report.Has(LaunchEvent::kLayerLoaded))
    return fmt::format("{}; it was loaded, but the program made none", kOpening);
  if (const auto problem = FindLoaderSettingsProblem(); problem && problem->keeps_layer_out)
    return fmt::format("{}; {}", kOpening, problem->TextWithRemedy());
  if (const std::optional<std::string> disabled = GetEnv("VK_LOADER_LAYERS_DISABLE")) {
    return fmt::format("{}; it wasn't loaded, and VK_LOADER_LAYERS_DISABLE={} may be why", kOpening,
                       *disabled);
  }
  return fmt::format(
      "{}; the code may have run on the CPU, or the layer wasn't loaded ('shaderlog doctor' "
      "checks that)",
      kOpening);
}

}  // namespace shaderlog::cli
