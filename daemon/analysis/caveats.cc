#include "daemon/analysis/caveats.h"

#include <algorithm>
#include <map>

#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

template <typename Test>
bool AnyCommandInRange(RunScan& scan, const Test& test) {
  for (const BlockRef& block : scan.FindCommands()) {
    for (const Command& command : scan.ReadCommands(block)) {
      if (MatchesOrigin(scan.filter(), command.origin) && test(command.origin)) return true;
    }
  }
  return false;
}

// Whether an ended run had submitted all the work in the scan's range, and seen it finish.
bool IsSettled(RunScan& scan) {
  const Run& run = scan.run();
  if (run.has_final_counters && run.counters.unfinished_submits.empty()) return true;
  const auto ends_before = [](std::span<const Interval> wanted, uint64_t end) {
    return !wanted.empty() && std::ranges::max(wanted, {}, &Interval::last).last < end;
  };
  const Filter& filter = scan.filter();
  const bool is_submitted =
      run.has_final_counters || ends_before(filter.dispatches, run.counters.dispatches) ||
      ends_before(filter.submits, run.counters.submits) || ends_before(filter.frames, run.counters.frames);
  return is_submitted && !AnyCommandInRange(scan, [&](const Origin& origin) {
           return !run.counters.IsFinished(*origin.submit);
         });
}

// Whether the scan keeps to frames of a running program that have ended, and whose records have all arrived.
bool HasWholeFrames(RunScan& scan) {
  const RunCounters& counters = scan.run().counters;
  const std::vector<Interval>& frames = scan.filter().frames;
  if (frames.empty() || std::ranges::max(frames, {}, &Interval::last).last >= counters.frames) return false;
  // A relay may send the counters ahead of the records, and they don't cover a debug buffer's.
  const auto is_of_buffer = [&](SiteId id) {
    const Site& site = scan.definitions().site(id);
    return site.kind() == SiteKind::kMessage && site.key == Site::kNoKey;
  };
  if (scan.stored().relayed || counters.drained_submits == 0 ||
      std::ranges::any_of(SelectedSites(scan), is_of_buffer))
    return false;
  return !AnyCommandInRange(scan,
                            [&](const Origin& origin) { return *origin.submit >= counters.drained_submits; });
}

// Returns the run without the loss that is known to lie outside the scan's range. It also leaves out the
// eviction that ReportEviction covers.
Run WithLossInRange(RunScan& scan) {
  Run run = scan.run();
  const auto overflowed = [&](const Origin& origin) {
    return run.counters.overflowed_submits.Contains(*origin.submit);
  };
  if (run.counters.lost_gpu != 0 && scan.stored().commands != 0 && !AnyCommandInRange(scan, overflowed)) {
    run.counters.lost_gpu = 0;
  }
  // A store knows what it has evicted itself, but not what an imported run had lost that way before.
  if (scan.stored().last_evicted() != 0) run.evicted = 0;
  return run;
}

// Whether `asked` has terms of that name, and none that `captured` lacks.
bool Repeats(std::span<const FilterTerm> asked, std::span<const FilterTerm> captured, std::string_view name) {
  return std::ranges::count(asked, name, &FilterTerm::name) != 0 &&
         std::ranges::all_of(asked, [&](const FilterTerm& term) {
           return term.name != name || std::ranges::count(captured, term) != 0;
         });
}

// Whether the capture filter of that period may have dropped any of the scan's matches.
bool MayHide(RunScan& scan, const CapturePeriod& period) {
  std::vector<FilterTerm> unrepeated;
  std::ranges::copy_if(period.filter, std::back_inserter(unrepeated), [&](const FilterTerm& term) {
    return !Repeats(scan.criteria().terms(), period.filter, term.name);
  });
  const bool is_filtered = period.mode == FilterChange::Mode::kFilter;
  if (is_filtered && unrepeated.empty()) return false;
  if (scan.stored().commands == 0) return true;

  const Filter capture = Filter::Parse(unrepeated);
  const auto hides_site = [&](SiteId id) {
    const Site& site = scan.definitions().site(id);
    return !MatchesSite(capture, site) || !MatchesShader(capture, scan.definitions().shader(site.shader));
  };
  const bool hides_in_every_command =
      !is_filtered || capture.TestsInvocations() || std::ranges::any_of(SelectedSites(scan), hides_site);
  return AnyCommandInRange(scan, [&](const Origin& origin) {
    return period.submits.Contains(*origin.submit) &&
           (hides_in_every_command || !MatchesOrigin(capture, origin));
  });
}

// Returns those of the probes that `set` has ever added which the scan's sites may belong to.
Probes ProbesOfSites(RunScan& scan) {
  Probes added;
  for (const FilterChange& change : scan.run().filter_changes) {
    if (change.probes) added.Add(change.probes->probes);
  }
  Probes probes;
  if (added == probes) return probes;
  for (const SiteId id : SelectedSites(scan)) {
    const Site& site = scan.definitions().site(id);
    if (site.step()) probes.trace = added.trace;
    if (site.check() && added.checks.Has(*site.check())) probes.checks.Add(*site.check());
    if (site.kind() == SiteKind::kMessage) probes.logpoints = added.logpoints;
  }
  return probes;
}

// Describes the first stretch of the scan's commands that ran without some of those probes.
std::string DescribeAbsentProbes(RunScan& scan) {
  const Probes wanted = ProbesOfSites(scan);
  std::map<uint64_t, Probes> from_submit{{0, {}}};
  for (const FilterChange& change : scan.run().filter_changes) {
    if (change.probes) from_submit[change.submit] = change.probes->probes;
  }
  std::string text;
  if (wanted == Probes()) return text;
  AnyCommandInRange(scan, [&](const Origin& origin) {
    const auto& [first, probes] = *std::prev(from_submit.upper_bound(*origin.submit));
    if (!probes.Includes(wanted))
      text = fmt::format("from submit {} perhaps without {}", first, wanted.Text());
    return !text.empty();
  });
  return text;
}

}  // namespace

std::vector<SiteId> SelectedSites(RunScan& scan) {
  Filter filter = scan.filter();
  filter.shaders.clear();  // It may name a pipeline, which a site doesn't know.
  std::vector<SiteId> ids;
  for (const auto& site : scan.definitions().sites()) {
    if (MatchesSite(filter, *site) && MatchesShader(filter, scan.definitions().shader(site->shader))) {
      ids.push_back(site->id);
    }
  }
  return ids;
}

void ReportLoss(RunScan& scan, Report& report) {
  const Run run = WithLossInRange(scan);
  const auto add_caveat = [&](std::string_view text) {
    report.Add(Caveat{fmt::format("run {}: {}", static_cast<uint64_t>(run.id), text)});
  };
  for (const Notice& notice : NoticesOfMissingRecords(run)) add_caveat(notice.text);
  if (const Interval submits = run.counters.overflowed_submits;
      run.counters.lost_gpu != 0 && submits != Interval()) {
    add_caveat(fmt::format("log memory filled up only within --submit {}..{}", submits.first, submits.last));
  }
  scan.ReportEviction();
  // Even the records of work that has finished may still be on their way.
  if (scan.stored().running()) {
    if (!HasWholeFrames(scan)) add_caveat("it is still running");
    return;
  }
  if (IsSettled(scan)) return;
  add_caveat(
      "it was cut short; --dispatch can keep to the work that finished, which 'shaderlog dispatches' shows");
}

void ReportUnread(const QueryContext& context, Report& report) {
  if (context.has_sent_notices()) report.Add(Caveat{"some records in the range are evicted or damaged"});
}

std::string DescribeHidingCapture(RunScan& scan) {
  const std::vector<CapturePeriod> periods = CapturePeriods(scan.run());
  std::vector<std::string> parts;
  for (const CapturePeriod& period : periods) {
    if (!MayHide(scan, period)) continue;
    std::string& part = parts.emplace_back(DescribeCapture(period.mode, period.filter));
    if (periods.size() == 1) break;
    part += fmt::format(" in submits {}..", period.submits.first);
    if (&period != &periods.back()) part += std::to_string(period.submits.last);
  }
  if (std::string probes = DescribeAbsentProbes(scan); !probes.empty()) parts.push_back(std::move(probes));
  return Join(parts, "; ");
}

bool SkippedCommands(RunScan& scan) {
  return std::ranges::any_of(CapturePeriods(scan.run()), [&](const CapturePeriod& period) {
    if (period.captures_everything()) return false;
    Filter capture = Filter::Parse(period.filter);
    capture.labels.clear();
    return AnyCommandInRange(scan, [&](const Origin& origin) {
      return period.submits.Contains(*origin.submit) &&
             (period.mode != FilterChange::Mode::kFilter || !MatchesOrigin(capture, origin));
    });
  });
}

}  // namespace shaderlog::daemon
