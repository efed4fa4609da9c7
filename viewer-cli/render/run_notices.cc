#include "viewer-cli/render/run_notices.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_state.h"

namespace shaderlog::cli {
namespace {

// Returns an empty string for a run that is still running, or that ended normally.
std::string DescribeEnd(const Run& run) {
  if (run.state == RunState::kRunning) return "";
  std::vector<std::string> parts;
  if (run.state == RunState::kCrashed) {
    const bool names_signal = run.signal != 0 && isatty(STDERR_FILENO) != 0;
    parts.push_back(names_signal ? DescribeState(run) : "crashed (the agent never said goodbye)");
  }
  if (run.state == RunState::kDeviceLost) parts.emplace_back("the device was lost");
  if (!run.has_final_counters) parts.emplace_back("incomplete, so its last records may be missing");
  return Join(parts, "; ");
}

std::string DescribeChange(const FilterChange& change) {
  const std::string captured = DescribeCapture(change.mode, change.filter);
  if (!change.probes || !change.probes->problem.empty())
    return fmt::format("capturing {} from submit {}", captured, change.submit);
  const ProbeChange& outcome = *change.probes;
  const std::string start = outcome.frame ? fmt::format("frame {} (submit {})", *outcome.frame, change.submit)
                                          : fmt::format("submit {}", change.submit);
  return fmt::format("capturing {} from {}, with {}", captured, start,
                     outcome.probes == Probes() ? "no probes" : outcome.probes.Text());
}

std::string DescribeRepeats(const Run& run) {
  uint64_t repeats = 0;
  for (const auto& [site, count] : run.counters.repeats) repeats += count.count;
  return fmt::format("{} counted but not kept, past the first {} of a site; 'shaderlog sites' says where",
                     Counted(repeats, "more finding"), run.identity.max_findings);
}

}  // namespace

std::string DescribeCaptureForNotice(const Run& run, const Interest& interest) {
  if (isatty(STDERR_FILENO) == 0) return DescribeCapture(run);
  std::vector<CapturePeriod> periods = CapturePeriods(run);
  std::erase_if(periods, [&](const CapturePeriod& period) { return !interest.MayLackRecordsOf(period); });
  if (periods.empty()) return "";
  const auto& [submits, mode, filter] = periods.back();
  std::string text = DescribeCapture(mode, filter);
  if (submits.last != Interval().last) {
    text += fmt::format(" in submits {}..{}", submits.first, submits.last);
  } else if (submits.first != 0) {
    text += fmt::format(" from submit {}", submits.first);
  }
  if (periods.size() == 1) return text;
  return fmt::format("{}, after {}; 'shaderlog runs -o json' has them all", text,
                     Counted(periods.size() - 1, "other filter"));
}

void RunNotices::PrintStored(const Run& run) {
  for (const Notice& notice : run.notices) PrintOnce(run, notice.text);
  PrintLatestFilter(run);
}

void RunNotices::PrintNews(const Run& run) {
  const bool is_changing = run.state == RunState::kRunning && !run.filter_changes.empty();
  if (!is_changing && !last_changes_.contains(run.identity.uuid)) {
    if (const std::string captured = DescribeCaptureForNotice(run); !captured.empty())
      PrintOnce(run, "captured " + captured);
    if (!run.filter_changes.empty()) last_changes_[run.identity.uuid] = run.filter_changes.back();
  }
  PrintStored(run);
}

void RunNotices::PrintLatestFilter(const Run& run) {
  const auto [entry, is_first] = last_changes_.try_emplace(run.identity.uuid);
  std::optional<FilterChange>& last = entry->second;
  const std::vector<FilterChange>& changes = run.filter_changes;
  if (changes.empty()) return;
  // If the program submits nothing, two changes can have the same text, but not the same request.
  const auto printed = std::ranges::find(changes, last);
  auto next = printed != changes.end() ? printed + 1 : is_first || last ? changes.end() - 1 : changes.begin();
  for (; next != changes.end(); ++next) PrintChange(run, *next);
  last = changes.back();
}

void RunNotices::PrintChange(const Run& run, const FilterChange& change) {
  PrintNotice(fmt::format("run {}: {}", static_cast<uint64_t>(run.id), DescribeChange(change)));
  if (!change.probes) return;
  for (const std::string& remark : change.probes->remarks) PrintOnce(run, remark);
  if (!change.probes->problem.empty()) PrintOnce(run, change.probes->problem);
}

void RunNotices::PrintGaps(const Run& run, const Interest& interest) {
  for (const Notice& notice : LossNotices(run)) PrintOnce(run, notice.text);
  if (interest.in_findings && !run.counters.repeats.empty()) PrintOnce(run, DescribeRepeats(run));
  if (const std::string end = DescribeEnd(run); !end.empty()) PrintOnce(run, end);
}

void RunNotices::PrintCaveats(const Run& run, Interest interest) {
  if (isatty(STDERR_FILENO) == 0) interest = {};
  if (const std::string captured = DescribeCaptureForNotice(run, interest); !captured.empty())
    PrintOnce(run, "captured " + captured);
  // Notices of these kinds don't affect an answer.
  constexpr auto kHarmless =
      std::to_array<std::string_view>({"format", "durability", "filter", "timing", "modules", "logpoint"});
  for (const Notice& notice : run.notices) {
    if (std::ranges::count(kHarmless, notice.kind) == 0 && interest.Includes(notice))
      PrintOnce(run, notice.text);
  }
  PrintGaps(run, interest);
}

void RunNotices::PrintOnce(const Run& run, const std::string& text) {
  const std::string line = fmt::format("run {}: {}", static_cast<uint64_t>(run.id), text);
  if (printed_.insert(run.identity.uuid + line).second) PrintNotice(line);
}

}  // namespace shaderlog::cli
