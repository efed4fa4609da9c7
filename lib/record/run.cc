#include "lib/record/run.h"

#include <bit>

#include "lib/base/units.h"
#include "lib/record/limits.h"

namespace shaderlog {
namespace {

std::string BufferAdvice(uint64_t needed_bytes) {
  if (needed_bytes > kMaxLogCapacity) {
    return fmt::format(
        "they needed {}, over the limit of {}: capture less with a filter such as --workgroup 0",
        FormatSize(needed_bytes), FormatSize(kMaxLogCapacity));
  }
  return fmt::format("--buffer-size {} would have held them", FormatSize(std::bit_ceil(needed_bytes)));
}

std::string DescribeDaemonLoss(const Run& run) {
  // A notice of that kind has the system's reason, and the remedy if there is one.
  const bool has_reason = std::ranges::count(run.notices, "store", &Notice::kind) != 0;
  if (run.identity.relay_to.empty()) {
    return fmt::format("that the daemon couldn't write{}",
                       has_reason ? "" : "; free some disk space or lower shaderlogd's --max-size");
  }
  return fmt::format("that the daemon on {} couldn't write, or evicted before it could relay them{}",
                     run.identity.host,
                     has_reason ? "" : "; give it more disk space, or a larger --max-size");
}

}  // namespace

void FindingCount::Add(const FindingCount& others) {
  const auto widen = [](std::optional<Interval>& range, std::optional<Interval> other) {
    if (range && other) other = {std::min(range->first, other->first), std::max(range->last, other->last)};
    if (other) range = other;
  };
  count += others.count;
  widen(dispatches, others.dispatches);
  widen(threads, others.threads);
}

size_t FilterChange::bytes() const {
  size_t total = 0;
  for (const FilterTerm& term : filter) total += term.name.size() + term.value.size();
  if (!probes) return total;
  for (const std::string& logpoint : probes->probes.logpoints) total += logpoint.size();
  for (const std::string& remark : probes->remarks) total += remark.size();
  return total + probes->problem.size();
}

void AddFilterChange(Run& run, const FilterChange& change) {
  std::vector<FilterChange>& changes = run.filter_changes;
  changes.push_back(change);
  size_t bytes = 0;
  for (const FilterChange& kept : changes) bytes += kept.bytes();
  while (changes.size() > 2 && (changes.size() > Run::kMaxFilterChanges || bytes > kMiB)) {
    bytes -= changes[0].bytes() + changes[1].bytes();
    changes[1] = {
        .submit = changes[0].submit, .time = changes[0].time, .mode = FilterChange::Mode::kForgotten};
    changes.erase(changes.begin());
  }
}

std::vector<CapturePeriod> CapturePeriods(const Run& run) {
  std::vector<CapturePeriod> periods{{.filter = run.identity.filter}};
  for (const FilterChange& change : run.filter_changes) {
    if (change.submit > periods.back().submits.first) {
      periods.back().submits.last = change.submit - 1;
      periods.push_back({{change.submit}});
    }
    periods.back().mode = change.mode;
    periods.back().filter = change.filter;
  }
  return periods;
}

std::string DescribeCapture(FilterChange::Mode mode, std::span<const FilterTerm> filter) {
  if (mode == FilterChange::Mode::kOff) return "nothing";
  if (mode == FilterChange::Mode::kForgotten) return "by filters that it no longer remembers";
  return filter.empty() ? "everything" : "only " + DescribeFilter(filter);
}

std::string DescribeCapture(const Run& run) {
  const std::vector<CapturePeriod> periods = CapturePeriods(run);
  if (std::ranges::all_of(periods, &CapturePeriod::captures_everything)) return "";
  if (periods.size() == 1) return DescribeCapture(periods[0].mode, periods[0].filter);

  constexpr size_t kMaxListed = 8;
  const auto listed = std::span(periods).last(std::min(periods.size(), kMaxListed));
  std::vector<std::string> parts;
  if (listed.size() < periods.size())
    parts.push_back(
        fmt::format("as 'shaderlog runs -o json' lists before submit {}", listed[0].submits.first));
  for (const auto& [submits, mode, filter] : listed) {
    const std::string what = DescribeCapture(mode, filter);
    parts.push_back(submits.last == Interval().last
                        ? fmt::format("{} from submit {}", what, submits.first)
                        : fmt::format("{} in submits {}..{}", what, submits.first, submits.last));
  }
  return Join(parts, "; ");
}

std::vector<Notice> LossNotices(const Run& run) {
  std::vector<Notice> notices;
  const auto lost = [&](uint64_t records, std::string_view cause) {
    if (records != 0)
      notices.push_back({"loss", fmt::format("lost {} {}", Counted(records, "record"), cause)});
  };
  const RunCounters& counters = run.counters;
  lost(counters.lost_gpu,
       fmt::format("when the {} of log memory filled up; {}", FormatSize(counters.buffer_bytes),
                   BufferAdvice(counters.needed_bytes)));
  lost(counters.lost_entries,
       "when the program's own buffer filled up; enlarge it, or reset its count more often");
  if (counters.lost_text_bytes != 0) {
    notices.push_back({"loss", fmt::format("lost {} of text when the program's own buffer filled up; enlarge "
                                           "it, or reset its count more often",
                                           Counted(counters.lost_text_bytes, "byte"))});
  }
  lost(counters.lost_agent,
       "that the daemon didn't take in time; keep it running, and leave --on-full at 'wait' to slow the "
       "program "
       "instead");
  lost(run.lost_daemon, DescribeDaemonLoss(run));
  if (counters.uncounted_loss) {
    notices.push_back(
        {"loss",
         "more records may be missing: the run ended while shaders were still running, one made "
         "log memory unreadable through a stray pointer, or a buffer couldn't be read"});
  }
  if (run.evicted != 0) {
    notices.push_back(
        {"eviction", fmt::format("evicted the oldest {}; shaderlogd's --max-size and --max-age set "
                                 "how much is kept",
                                 Counted(run.evicted, "record"))});
  }
  return notices;
}

std::vector<Notice> NoticesOfMissingRecords(const Run& run) {
  std::vector<Notice> notices;
  std::ranges::copy_if(run.notices, std::back_inserter(notices), [](const Notice& notice) {
    return notice.kind == "loss" || notice.kind == "capture" || notice.kind == "damage" ||
           notice.kind == "store";
  });
  std::ranges::move(LossNotices(run), std::back_inserter(notices));
  return notices;
}

}  // namespace shaderlog
