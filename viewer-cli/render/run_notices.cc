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
  if (!run.has_final_tally) parts.emplace_back("incomplete, so its last records may be missing");
  return Join(parts, "; ");
}

std::string DescribeRepeats(const Tally& tally) {
  uint64_t repeats = 0;
  for (const auto& [site, count] : tally.repeats) repeats += count;
  return fmt::format("{} counted but not kept, past the first {} of a site; 'shaderlog sites' says where",
                     Counted(repeats, "more finding"), kMaxFindingsOfSite);
}

}  // namespace

void RunNotices::SayStored(const Run& run) {
  for (const Notice& notice : run.notices) SayOnce(run, notice.text);
  SayLatestFilter(run);
}

void RunNotices::SayLatestFilter(const Run& run) {
  if (run.filter_changes.empty()) return;
  const FilterChange& change = run.filter_changes.back();
  // By request, since a program that submits nothing can come back to a filter in the very same words.
  if (!said_.insert(fmt::format("{} request {}", run.identity.uuid, change.request)).second) return;
  Say(fmt::format("run {}: capturing {} from submit {}", static_cast<uint64_t>(run.id),
                  DescribeCapture(change.mode, change.filter), change.submit));
}

void RunNotices::SayGaps(const Run& run) {
  for (const Notice& notice : LossNotices(run)) SayOnce(run, notice.text);
  if (!run.tally.repeats.empty()) SayOnce(run, DescribeRepeats(run.tally));
  if (const std::string end = DescribeEnd(run); !end.empty()) SayOnce(run, end);
}

void RunNotices::SayCaveats(const Run& run) {
  if (const std::string captured = DescribeCapture(run); !captured.empty())
    SayOnce(run, "captured " + captured);
  // These kinds are no reason to doubt an answer.
  constexpr std::array<std::string_view, 4> kHarmless{"format", "durability", "filter", "timing"};
  for (const Notice& notice : run.notices) {
    if (std::ranges::count(kHarmless, notice.kind) == 0) SayOnce(run, notice.text);
  }
  SayGaps(run);
}

void RunNotices::SayOnce(const Run& run, const std::string& text) {
  const std::string line = fmt::format("run {}: {}", static_cast<uint64_t>(run.id), text);
  if (said_.insert(run.identity.uuid + line).second) Say(line);
}

}  // namespace shaderlog::cli
