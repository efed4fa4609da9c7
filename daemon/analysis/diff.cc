#include <algorithm>
#include <set>

#include "daemon/analysis/caveats.h"
#include "daemon/analysis/site_pairing.h"
#include "daemon/analysis/trace.h"
#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kContextRecords = 3;

using Starts = std::array<CountingStart, 2>;
using Printfs = std::array<std::vector<uint32_t>, 2>;
using Steps = std::array<std::span<TraceStep>, 2>;

// Whether a key can stand for several invocations of one command, whose order is the driver's to choose.
bool SharesKeys(Stage stage) { return stage != Stage::kCompute && stage < Stage::kRayGen; }

Difference DifferenceAt(const Steps& steps, size_t index) {
  if (index == steps[0].size() || index == steps[1].size()) return Difference::kMissing;
  return steps[0][index].printf == steps[1][index].printf ? Difference::kValue : Difference::kBranch;
}

// Walks two runs side by side, an invocation at a time. It reports the first divergence, and counts them all.
class Differ {
 public:
  Differ(RunScan& a, RunScan& b, Printfs printfs, const Starts& starts, Tolerance tolerance, Report& report)
      : a_(a, std::move(printfs[0]), starts[0]),
        b_(b, std::move(printfs[1]), starts[1]),
        tolerance_(tolerance),
        report_(report) {}

  Comparison Run() {
    while (!a_.cursor().done() || !b_.cursor().done()) {
      const bool a_is_next =
          b_.cursor().done() || (!a_.cursor().done() && a_.cursor().order() <= b_.cursor().order());
      const RecordCursor& next = (a_is_next ? a_ : b_).cursor();
      order_ = next.order();
      invocation_ = next.invocation();
      AddToTotals(CompareInvocation());
    }
    return totals_;
  }

  bool differs_without_dispatch() const { return last_differing_dispatch_ == kAbsent; }

 private:
  std::optional<Difference> CompareInvocation() {
    std::optional<Difference> difference;
    for (uint64_t done = 0; a_.HasMoreOf(order_) || b_.HasMoreOf(order_); done += TraceReader::kMaxSteps) {
      const Steps steps{a_.Read(order_), b_.Read(order_)};
      if (!difference) difference = CompareSteps(steps, done);
    }
    return difference;
  }

  // `done` of the invocation's records came before these.
  std::optional<Difference> CompareSteps(const Steps& steps, uint64_t done) {
    if (SharesKeys(order_.stage)) std::ranges::for_each(steps, SeparateByExtraIds);
    const size_t common = CommonSteps(steps[0], steps[1], tolerance_);
    if (common == steps[0].size() && common == steps[1].size()) return std::nullopt;
    if (SharesKeys(order_.stage) && HaveSameSteps(steps[0], steps[1], order_.stage, tolerance_)) {
      return std::nullopt;
    }
    if (totals_.differing_dispatches == 0) report_.Add(Describe(steps, common, done));
    return DifferenceAt(steps, common);
  }

  Divergence Describe(const Steps& steps, size_t common, uint64_t done) const {
    const size_t context = std::min(common, kContextRecords);
    Divergence divergence{invocation_, DifferenceAt(steps, common), done + common,
                          static_cast<uint32_t>(context)};
    for (const size_t run : {0, 1}) {
      for (size_t i = common - context; i <= common && i < steps[run].size(); ++i) {
        const TraceStep& step = steps[run][i];
        divergence.records[run].push_back({step.site->id, {step.words.begin(), step.words.end()}});
      }
    }
    if (divergence.difference == Difference::kValue) {
      divergence.components = DifferingComponents(steps[0][common], steps[1][common], tolerance_);
    }
    return divergence;
  }

  void AddToTotals(std::optional<Difference> difference) {
    ++totals_.invocations;
    if (last_dispatch_ != order_.dispatch) ++totals_.dispatches;
    last_dispatch_ = order_.dispatch;
    if (!difference) return;
    ++totals_.differing_invocations[static_cast<size_t>(*difference)];
    if (last_differing_dispatch_ != order_.dispatch) ++totals_.differing_dispatches;
    last_differing_dispatch_ = order_.dispatch;
  }

  TraceReader a_, b_;
  const Tolerance tolerance_;
  Report& report_;

  // These two identify the invocation that is being compared.
  InvocationOrder order_;
  Invocation invocation_;
  Comparison totals_;
  std::optional<uint64_t> last_dispatch_, last_differing_dispatch_;
};

// Adds a caveat if the runs had different capture filters. Runs with the same ones can still be compared.
void ReportUnlikeFilters(RunScan& a, RunScan& b, Report& report) {
  const std::array captures{DescribeHidingCapture(a), DescribeHidingCapture(b)};
  if (captures[0] == captures[1]) return;
  const auto describe = [](const RunScan& scan, const std::string& capture) {
    return fmt::format("run {} captured {}", static_cast<uint64_t>(scan.run().id),
                       capture.empty() ? "everything" : capture);
  };
  report.Add(Caveat{fmt::format("{}, but {}; repeat the filter here to compare what both have",
                                describe(a, captures[0]), describe(b, captures[1]))});
}

void CompareScans(RunScan& a, RunScan& b, const Printfs& printfs, const Starts& starts, Tolerance tolerance,
                  Report& report) {
  Differ differ(a, b, printfs, starts, tolerance, report);
  const Comparison totals = differ.Run();
  if (differ.differs_without_dispatch() && a.stored().commands != 0) {
    report.Add(
        Caveat{"records that don't know their dispatch differ, perhaps only in how their dispatches mixed"});
  }
  ReportLoss(a, report);
  ReportLoss(b, report);
  ReportUnlikeFilters(a, b, report);
  ReportUnread(a.context(), report);
  report.Add(totals);
}

// Returns the numbers, from PairSites, of the printfs that --site names. A recompile moves lines and ids, so
// a pattern may match different printfs in the two runs. If it matches any in the first run, then its matches
// in the second count only if they are new printfs.
std::set<uint32_t> NamedPrintfs(RunScan& a, RunScan& b, const Printfs& printfs) {
  const std::set<uint32_t> in_a(printfs[0].begin(), printfs[0].end());
  std::set<uint32_t> named;
  for (const SitePattern& pattern : a.filter().sites) {
    Filter filter;
    filter.sites = {pattern};
    bool names_any_in_a = false;
    for (size_t i = 0; i < printfs[0].size(); ++i) {
      if (printfs[0][i] == kNotCompared || !MatchesSite(filter, *a.definitions().sites()[i])) continue;
      named.insert(printfs[0][i]);
      names_any_in_a = true;
    }
    for (size_t i = 0; i < printfs[1].size(); ++i) {
      if (printfs[1][i] == kNotCompared || (names_any_in_a && in_a.contains(printfs[1][i]))) continue;
      if (MatchesSite(filter, *b.definitions().sites()[i])) named.insert(printfs[1][i]);
    }
  }
  return named;
}

// Returns the criteria for one run, with the ids of its `named` printfs in place of the request's --site.
Criteria WithSites(const Criteria& criteria, std::span<const uint32_t> printf_of_site,
                   const std::set<uint32_t>& named) {
  std::vector<FilterTerm> terms;
  std::ranges::copy_if(criteria.terms(), std::back_inserter(terms),
                       [](const FilterTerm& term) { return term.name != "site" && term.name != "run"; });
  // No site has this id. Without it, an empty list would select them all.
  terms.push_back({"site", std::to_string(printf_of_site.size() + 1)});
  for (size_t i = 0; i < printf_of_site.size(); ++i) {
    const size_t first = i;
    while (i < printf_of_site.size() && named.contains(printf_of_site[i])) ++i;
    if (i != first) terms.push_back({"site", fmt::format("{}..{}", first + 1, i)});
  }
  return {terms, {}, DefaultRuns::kAll};
}

RunScan Rescan(const RunScan& scan, const Criteria& criteria) {
  return {scan.context(), criteria, std::make_shared<StoredRun>(scan.stored())};
}

bool NamesAnySite(RunScan& scan) {
  return std::ranges::any_of(scan.definitions().sites(), [&](const Site* site) {
    return std::ranges::any_of(scan.filter().sites,
                               [&](const SitePattern& pattern) { return NamesSite(pattern, *site); });
  });
}

void CompareFrom(RunScan& a, RunScan& b, const Printfs& printfs, const Starts& starts, Tolerance tolerance,
                 Report& report) {
  if (a.filter().sites.empty()) return CompareScans(a, b, printfs, starts, tolerance, report);
  const std::set<uint32_t> named = NamedPrintfs(a, b, printfs);
  if (!NamesAnySite(a) && !NamesAnySite(b)) {
    Fail<UsageError>("--site: neither run has such a site; 'shaderlog sites' lists those there are");
  }
  // These criteria name sites by id. So a capture's --site is judged by what it hid, even if the request has
  // the very same words.
  const Criteria criteria_of_a = WithSites(a.criteria(), printfs[0], named);
  const Criteria criteria_of_b = WithSites(b.criteria(), printfs[1], named);
  RunScan named_in_a = Rescan(a, criteria_of_a);
  RunScan named_in_b = Rescan(b, criteria_of_b);
  CompareScans(named_in_a, named_in_b, printfs, starts, tolerance, report);
}

// Summarizes the whole of one frame of the scan's run, whatever the scan's filter.
FrameSummary FindFrame(const RunScan& scan, const std::string& name) {
  const Criteria criteria(std::array{FilterTerm{"frame", name}}, {}, DefaultRuns::kAll);
  RunScan whole = Rescan(scan, criteria);
  const auto run = static_cast<uint64_t>(scan.run().id);
  const Interval wanted = whole.filter().frames.at(0);
  if (wanted == kEmptyInterval) Fail("run {} has no frame with records", run);
  if (whole.filter().frames.size() != 1 || wanted.first != wanted.last)
    Fail<UsageError>("'{}' isn't one frame", name);

  std::optional<FrameSummary> found;
  SummarizeFrames(whole, [&](FrameSummary summary) { found = summary; });
  if (!found && wanted.first >= scan.run().counters.frames)
    Fail("run {} has no frame {}; 'shaderlog frames --run {}' lists those there are", run, name, run);
  return found.value_or(FrameSummary{.frame = wanted.first});
}

// Returns the shaders that have records in one frame of the scan's run, whatever the scan's filter.
std::set<ShaderId> ShadersOfFrame(const RunScan& scan, uint64_t frame) {
  const Criteria criteria(std::array{FilterTerm{"frame", std::to_string(frame)}}, {}, DefaultRuns::kAll);
  RunScan whole = Rescan(scan, criteria);
  std::set<ShaderId> shaders;
  for (const BlockRef& block : whole.FindRecords()) {
    const Selection selection = whole.Select(block, Detail::kIds);
    if (selection.rows.empty()) continue;
    const Batch& batch = selection.records->batch;
    std::vector<bool> has_rows(batch.tables.size());
    for (const Row row : selection.rows) has_rows[batch.table_of_row[row]] = true;
    for (size_t table = 0; table < has_rows.size(); ++table) {
      if (has_rows[table]) shaders.insert(whole.definitions().site(batch.tables[table].site).shader);
    }
  }
  return shaders;
}

Criteria WithFrame(const Criteria& criteria, uint64_t frame) {
  std::vector<FilterTerm> terms{{"frame", std::to_string(frame)}};
  for (const FilterTerm& term : criteria.terms()) {
    if (term.name == "dispatch" || term.name == "submit" || term.name == "frame" || term.name == "every" ||
        term.name == "since" || term.name == "until") {
      Fail<UsageError>("--{} would choose unlike parts of two frames; --shader and --label choose like ones",
                       term.name);
    }
    if (term.name != "run") terms.push_back(term);
  }
  return {terms, {}, DefaultRuns::kAll};
}

}  // namespace

void Compare(RunScan& a, RunScan& b, Tolerance tolerance, Report& report) {
  CompareFrom(a, b, PairSites(a.definitions(), b.definitions()), {}, tolerance, report);
}

void CompareFrames(RunScan& a, RunScan& b, const std::array<std::string, 2>& frames, Tolerance tolerance,
                   Report& report) {
  const std::array found{FindFrame(a, frames[0]), FindFrame(b, frames[1])};
  const std::array criteria{WithFrame(a.criteria(), found[0].frame), WithFrame(b.criteria(), found[1].frame)};
  std::array scans{Rescan(a, criteria[0]), Rescan(b, criteria[1])};
  Starts starts;
  for (const size_t i : {0, 1}) {
    report.Add(found[i]);
    starts[i] = {found[i].first_dispatch, found[i].first_submit};
    // One capture filter can leave out unlike parts of two frames.
    if (!SkippedCommands(scans[i])) continue;
    report.Add(Caveat{fmt::format("run {} didn't capture all of frame {}",
                                  static_cast<uint64_t>(scans[i].run().id), found[i].frame)});
  }
  const ComparedShaders shaders{ShadersOfFrame(a, found[0].frame), ShadersOfFrame(b, found[1].frame)};
  CompareFrom(scans[0], scans[1], PairSites(a.definitions(), b.definitions(), shaders), starts, tolerance,
              report);
}

}  // namespace shaderlog::daemon
