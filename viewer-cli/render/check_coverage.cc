#include "viewer-cli/render/check_coverage.h"

#include <algorithm>

#include "lib/filter/selection.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

// Returns the reasons of a Shader's `skipped_why` that concern a check, without their counts.
std::vector<std::string> ReasonsOfChecks(std::string_view why) {
  std::vector<std::string> reasons;
  while (!why.empty()) {
    const size_t end = std::min(why.find("); "), why.size());
    const std::string_view reason = why.substr(0, why.rfind(" (", end));
    if (std::ranges::count(kCheckNames.names, reason.substr(0, reason.find(':'))) != 0)
      reasons.emplace_back(reason);
    why.remove_prefix(std::min(end + 3, why.size()));
  }
  return reasons;
}

}  // namespace

std::set<std::string> ChecksOf(const Run& run) {
  std::set<std::string> checks;
  const auto add = [&](std::string_view list) {
    for (const std::string_view name : Split(list, ',')) checks.emplace(name);
  };
  add(run.identity.checks.value_or(""));
  for (const FilterChange& change : run.filter_changes) {
    if (change.probes) add(change.probes->probes.checks.Text());
  }
  checks.erase("");
  return checks;
}

void CheckCoverage::Add(const client::RunContents& contents) {
  const Run& run = contents.run;
  std::vector<Filter> filters;
  for (const CapturePeriod& period : CapturePeriods(run)) {
    if (period.mode == FilterChange::Mode::kFilter) filters.push_back(Filter::Parse(period.filter));
  }
  for (const auto& shader : contents.definitions.shaders()) {
    if (shader->has_module()) AddShader(contents, *shader, filters);
  }
  commands_ += run.counters.dispatches;
  has_earlier_agent_ |= !run.identity.checks;
  has_suppressed_ |= !run.counters.suppressed.empty();
  const bool is_running = run.state == RunState::kRunning;
  is_running_ |= is_running;
  lacks_records_ |= run.lost() + run.evicted != 0 ||
                    (!is_running && (!run.complete() || !run.counters.unfinished_submits.empty()));
  if (std::string capture = DescribeCaptureForNotice(run); !capture.empty())
    capture_filters_.insert(std::move(capture));
  for (const Notice& notice : run.notices) {
    if (notice.kind == "check") host_notices_.insert(notice.text);
    if (notice.kind == "scope" && notice.text.starts_with("races ")) race_scopes_.insert(notice.text);
  }
}

void CheckCoverage::AddShader(const client::RunContents& contents, const Shader& shader,
                              std::span<const Filter> filters) {
  const Key key{shader.hash, shader.entry};
  const auto found = contents.usage.pipelines.find(shader.id);
  const std::set<std::string> pipelines =
      found == contents.usage.pipelines.end() ? std::set<std::string>() : found->second;
  const auto is_chosen = [&](const Filter& filter) {
    return MatchesShader(filter, shader) || std::ranges::any_of(pipelines, [&](const std::string& name) {
             return MatchesShader(filter, shader, name);
           });
  };
  if (contents.usage.CommandsOf(shader.id) == 0) {
    never_run_.insert(key);
  } else if (std::ranges::none_of(filters, is_chosen)) {
    filtered_out_.insert(key);
  } else if (!shader.problem.empty()) {
    refused_.insert(key);
  } else {
    const std::string hash = shader.HashText().substr(0, 8);
    const std::string name = pipelines.empty() ? shader.name : *pipelines.begin();
    checked_[key] = name.empty() ? hash : fmt::format("{} ({})", name, hash);
    for (const std::string& reason : ReasonsOfChecks(shader.skipped_why)) skipped_[reason].insert(key);
  }
}

std::string CheckCoverage::DescribeClean(std::string_view checks, bool has_info) const {
  if (has_earlier_agent_) {
    return "no findings, but the program's agent is from an earlier version: it has only bounds, nan, races "
           "and "
           "hazards, and ignores a --check that names another";
  }
  return fmt::format("--check {}{}found nothing{}{} in {}{}{}", checks, checks.empty() ? "" : " ",
                     has_suppressed_ ? " else" : "", has_info ? " above info" : "",
                     Counted(checked_.size(), "shader"), is_running_ ? " so far" : "",
                     lacks_records_ ? ", but records are missing, and findings may be among them" : "");
}

std::string CheckCoverage::DescribeShaders() const {
  constexpr size_t kMaxNames = 8;
  std::vector<std::string> names;
  for (const auto& [key, name] : checked_) names.push_back(name);
  std::ranges::sort(names);
  if (names.size() > kMaxNames) {
    names[kMaxNames - 1] =
        fmt::format("{} more that 'shaderlog shaders' lists", names.size() - kMaxNames + 1);
    names.resize(kMaxNames);
  }
  return fmt::format("checked: {} that ran{}{}, among {}", Counted(checked_.size(), "shader"),
                     names.empty() ? "" : ", ", Join(names, ", "), Counted(commands_, "command"));
}

std::vector<std::string> CheckCoverage::Describe() const {
  std::vector<std::string> lines{DescribeShaders()};
  std::string invocations = capture_filters_.empty()
                                ? "every workgroup and invocation"
                                : "what was captured, which is " + Join(capture_filters_, " or ");
  if (!race_scopes_.empty()) invocations += ", but " + Join(race_scopes_, "; and ");
  if (!checked_.empty()) lines.push_back("checked: " + invocations);

  const auto add_shaders = [&](const std::set<Key>& shaders, std::string_view what) {
    const auto count =
        std::ranges::count_if(shaders, [&](const Key& key) { return !checked_.contains(key); });
    if (count != 0)
      lines.push_back(
          fmt::format("unchecked: {} that {}", Counted(static_cast<uint64_t>(count), "shader"), what));
  };
  add_shaders(never_run_, "never ran");
  add_shaders(filtered_out_, "the capture filter left out");
  add_shaders(refused_, "couldn't be rewritten");
  for (const auto& [reason, shaders] : skipped_)
    lines.push_back(fmt::format("unchecked in {}: {}", Counted(shaders.size(), "shader"), reason));
  for (const std::string& notice : host_notices_) lines.push_back("unchecked: " + notice);
  return lines;
}

}  // namespace shaderlog::cli
