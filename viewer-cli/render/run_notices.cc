#include "viewer-cli/render/run_notices.h"

#include <algorithm>
#include <array>

#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

// Empty for a run that goes on, or ended well.
std::string DescribeEnd(const Run& run) {
  if (run.state == RunState::kRunning) return "";
  std::vector<std::string_view> parts;
  if (run.state == RunState::kCrashed) parts.emplace_back("crashed (the agent never said goodbye)");
  if (run.state == RunState::kDeviceLost) parts.emplace_back("the device was lost");
  if (!run.has_final_counters) parts.emplace_back("incomplete, so its last records may be missing");
  return Join(parts, "; ");
}

std::string DescribeRepeats(const RunCounters& counters) {
  uint64_t repeats = 0;
  for (const auto& [site, count] : counters.repeats) repeats += count;
  return fmt::format("{} counted but not kept, past the first {} of a site; 'shaderlog sites' says where",
                     Counted(repeats, "more finding"), kMaxFindingsOfSite);
}

}  // namespace

void RunNotices::SayStored(const Run& run) {
  for (const Notice& notice : run.notices) PrintNoticeOnce(run, notice.text);
  SayLatestFilter(run);
}

void RunNotices::SayLatestFilter(const Run& run) {
  if (run.filter_changes.empty()) return;
  const FilterChange& change = run.filter_changes.back();
  // By request, since a program that submits nothing can come back to a filter in the very same words.
  if (!said_.insert(fmt::format("{} request {}", run.identity.uuid, change.request)).second) return;
  PrintNotice(fmt::format("run {}: capturing {} from submit {}", static_cast<uint64_t>(run.id),
                          DescribeCapture(change.mode, change.filter), change.submit));
}

void RunNotices::SayGaps(const Run& run) {
  for (const Notice& notice : LossNotices(run)) PrintNoticeOnce(run, notice.text);
  if (!run.counters.repeats.empty()) PrintNoticeOnce(run, DescribeRepeats(run.counters));
  if (const std::string end = DescribeEnd(run); !end.empty()) PrintNoticeOnce(run, end);
}

void RunNotices::SayCaveats(const Run& run) {
  if (const std::string captured = DescribeCapture(run); !captured.empty())
    PrintNoticeOnce(run, "captured " + captured);
  // These kinds are no reason to doubt an answer.
  constexpr std::array<std::string_view, 4> kHarmless{"format", "durability", "filter", "timing"};
  for (const Notice& notice : run.notices) {
    if (std::ranges::count(kHarmless, notice.kind) == 0) PrintNoticeOnce(run, notice.text);
  }
  SayGaps(run);
}

void RunNotices::PrintNoticeOnce(const Run& run, const std::string& text) {
  const std::string line = fmt::format("run {}: {}", static_cast<uint64_t>(run.id), text);
  if (said_.insert(run.identity.uuid + line).second) PrintNotice(line);
}

}  // namespace shaderlog::cli
