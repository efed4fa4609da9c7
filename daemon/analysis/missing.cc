#include <algorithm>
#include <map>
#include <set>

#include "daemon/analysis/caveats.h"
#include "daemon/analysis/record_cursor.h"
#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

// Finds a dispatch's grid among all of its records, matching or not. The command doesn't have the grid, since
// the workgroup size may be a specialization constant, and the dispatch may be indirect.
class GridFinder {
 public:
  explicit GridFinder(const RunScan& scan)
      : scan_(scan.context(), everything_, std::make_shared<StoredRun>(scan.stored())),
        unread_(scan_.FindRecords()) {
    std::ranges::stable_sort(unread_, std::greater(),
                             [](const BlockRef& block) { return Range(block).first; });
  }

  // Dispatches must be asked for in order.
  std::optional<Grid> Find(uint64_t dispatch, Stage stage) {
    grids_.erase(grids_.begin(), grids_.lower_bound({dispatch, Stage{}}));
    for (; !grids_.contains({dispatch, stage}); unread_.pop_back()) {
      if (unread_.empty() || Range(unread_.back()).first > dispatch) return std::nullopt;
      if (Range(unread_.back()).last >= dispatch) Read(unread_.back());
    }
    return grids_.at({dispatch, stage});
  }

 private:
  static Interval Range(const BlockRef& block) { return block.bounds[Field::kDispatch]; }

  void Read(const BlockRef& block) {
    const Selection selection = scan_.Select(block, Detail::kIds);
    if (selection.rows.empty()) return;
    for (const Section& section : selection.records->batch.sections) {
      if (section.origin.dispatch && section.grid.IsKnown()) {
        grids_.try_emplace({*section.origin.dispatch, section.stage}, section.grid);
      }
    }
  }

  const Criteria everything_{{}, {}, DefaultRuns::kAll};
  RunScan scan_;
  std::vector<BlockRef> unread_;  // Sorted so that the lowest dispatch is last.
  std::map<std::pair<uint64_t, Stage>, Grid> grids_;
};

// The threads of one dispatch that a question is about: those that were launched, and pass its filter.
class Population {
 public:
  Population(const QueryContext& context, const Filter& filter, const Invocation& subject, const Work& work)
      : context_(context), filter_(filter), subject_(subject), first_group_(work.first_group) {}

  uint64_t end() const { return subject_.grid.invocations(); }

  // Visits the stretches of members from thread `first` up to `end`.
  template <typename Visit>
  void ForEachStretch(uint64_t first, uint64_t end, const Visit& visit) const {
    if (!filter_.TestsInvocations() && first_group_ == Extent{}) {
      if (first < end) visit(first, end - first);
      return;
    }
    for (uint64_t thread = first; thread < end; ++thread) {
      const uint64_t start = thread;
      while (thread < end && Has(thread)) ++thread;
      if (thread != start) visit(start, thread - start);
    }
  }

 private:
  bool Has(uint64_t thread) const {
    if (thread % (1 << 20) == 0) context_.CheckCancelled();
    const InvocationIds ids = ExpandKey(subject_.stage, subject_.grid, thread);
    return MatchesInvocation(filter_, subject_.grid, ids) &&
           (!ids.workgroup || std::ranges::equal(*ids.workgroup, first_group_, std::greater_equal()));
  }

  const QueryContext& context_;
  const Filter& filter_;
  const Invocation& subject_;
  Extent first_group_;
};

// Walks a run's commands and its matching records side by side, and reports the threads that have no record.
class GapFinder {
 public:
  GapFinder(RunScan& scan, Report& report) : scan_(scan), report_(report), reached_(scan), grids_(scan) {
    const Definitions& definitions = scan.definitions();
    const std::vector<SiteId> sites = SelectedSites(scan);
    if (sites.empty()) {
      Fail<UsageError>("--site: run {} has no such site; 'shaderlog sites' lists those there are",
                       static_cast<uint64_t>(scan.run().id));
    }
    for (const SiteId site : sites) {
      const Shader& shader = definitions.shader(definitions.site(site).shader);
      if (IsKeyedByThread(shader.stage)) shaders_.insert(shader.id);
    }
    if (shaders_.empty()) {
      const Site& site = definitions.site(sites.front());
      Fail<UsageError>(
          "--site: {} is in the {} stage, which has no grid to say what should have run; 'shaderlog plot' "
          "shows what did",
          PlaceOf(site), kStageNames[definitions.shader(site.shader).stage]);
    }
  }

  void Run() {
    for (const BlockRef& block : scan_.FindCommands()) {
      for (const Command& command : scan_.ReadCommands(block)) {
        if (!MatchesOrigin(scan_.filter(), command.origin)) continue;
        for (const Stage stage : StagesOf(command)) Search(command, stage);
      }
    }
    SkipTo({.dispatch = kAbsent});
    if (!reached_.done()) report_.Add(Caveat{"some records of the site don't know their dispatch"});
    report_.Add(coverage_);
  }

 private:
  // Returns the command's stages whose invocations could reach the selected sites.
  std::set<Stage> StagesOf(const Command& command) const {
    std::set<Stage> stages;
    if (!command.work.indirect && std::ranges::count(command.work.size, 0) != 0) return stages;
    const Context& context = *command.origin.context;
    for (const ShaderId id : context.shaders) {
      if (!shaders_.contains(id)) continue;
      const Shader& shader = scan_.definitions().shader(id);
      if (MatchesShader(scan_.filter(), shader, context.pipeline)) stages.insert(InvokingStage(shader.stage));
    }
    return stages;
  }

  void SkipTo(const InvocationOrder& place) {
    while (!reached_.done() && reached_.order() < place) reached_.Advance();
  }

  void Search(const Command& command, Stage stage) {
    const uint64_t dispatch = *command.origin.dispatch;
    const auto is_there = [&] {
      return !reached_.done() && reached_.order().dispatch == dispatch && reached_.order().stage == stage;
    };
    SkipTo({.dispatch = dispatch, .stage = stage});
    ++coverage_.dispatches;
    const Grid grid = is_there() ? reached_.invocation().grid : grids_.Find(dispatch, stage).value_or(Grid());
    const Invocation subject{dispatch, stage, grid};
    if (!grid.IsKnown()) return report_.Add(Gap{subject});

    const Population population(scan_.context(), scan_.filter(), subject, command.work);
    const auto report_gap = [&](uint64_t first, uint64_t count) {
      report_.Add(Gap{{dispatch, stage, grid, first}, count});
      coverage_.invocations += count;
    };
    uint64_t next = 0;
    for (; is_there() && reached_.order().key < population.end(); reached_.Advance()) {
      const uint64_t thread = reached_.order().key;
      if (thread < next) continue;
      population.ForEachStretch(next, thread, report_gap);
      ++coverage_.invocations;
      next = thread + 1;
    }
    population.ForEachStretch(next, population.end(), report_gap);
  }

  RunScan& scan_;
  Report& report_;
  RecordCursor reached_;
  GridFinder grids_;
  std::set<ShaderId> shaders_;  // Those with a selected site and a grid.
  Coverage coverage_;
};

}  // namespace

void FindMissing(RunScan& scan, Report& report) {
  GapFinder finder(scan, report);
  // These come first, so that each gap can say whether it is sure.
  ReportLoss(scan, report);
  if (const std::string capture = DescribeHidingCapture(scan); !capture.empty()) {
    report.Add(Caveat{fmt::format("run {} captured {}", static_cast<uint64_t>(scan.run().id), capture)});
  }
  const auto is_sampled = [&](const auto& site) {
    return (site->kind() == SiteKind::kStep || site->kind() == SiteKind::kFinding) &&
           MatchesSite(scan.filter(), *site);
  };
  if (std::ranges::any_of(scan.definitions().sites(), is_sampled))
    report.Add(Caveat{"a trace or a check has a site there, and those may leave invocations out"});
  finder.Run();
  ReportUnread(scan.context(), report);
}

}  // namespace shaderlog::daemon
