#include "daemon/query/tail.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "daemon/query/announcer.h"
#include "daemon/query/packer.h"
#include "daemon/query/shader_watch.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

// How many positions are searched at a time, which bounds the memory for lists of blocks.
constexpr uint64_t kWindow = 1 << 22;

// A backward search starts with as many positions as it wants records, and takes this many times more each
// time.
constexpr uint64_t kWindowGrowth = 8;

bool IsWanted(const Criteria& criteria, const std::string& launch, const StoredRun& stored) {
  return criteria.Selects(stored) && (launch.empty() || stored.run.identity.launch == launch);
}

// Returns the position before the last `count` matches. `start` lists the runs that are running.
// Of the others, it opens only those that it reaches.
uint64_t PositionBeforeLast(QueryContext& context, const Criteria& criteria, const std::string& launch,
                            const Snapshot& start, uint64_t count) {
  std::map<RunId, RunPointer> reached;
  const auto reach = [&](const std::vector<RunPointer>& runs) {
    for (const RunPointer& stored : runs) {
      if (IsWanted(criteria, launch, *stored)) reached.emplace(stored->run.id, stored);
    }
  };
  reach(start.runs);
  uint64_t before = start.marks.position;
  uint64_t end = before;
  for (uint64_t size = std::min(count, kWindow); count != 0 && end != 0;
       size = std::min(size * kWindowGrowth, kWindow)) {
    const Interval window{end - std::min(end, size) + 1, end};
    reach(context.store().runs().FindEndedAt(window));
    std::vector<RunScan> scans;
    for (const auto& [id, stored] : reached) {
      if (stored->last_position >= window.first) scans.emplace_back(context, criteria, stored, window);
    }
    const Merge::Suffix suffix = Merge::FindLast(Order::kPosition, scans, count);
    if (suffix.count != 0) before = suffix.first.back() - 1;
    count -= suffix.count;
    end = window.first - 1;
    std::erase_if(reached, [&](const auto& entry) {
      return RunReader(context.store(), entry.second).FindBlocks({.positions = {0, end}, .limit = 1}).empty();
    });
  }
  return before;
}

class Tail {
 public:
  // `start` lists the runs that are running.
  Tail(QueryContext& context, const Criteria& criteria, const Snapshot& start, const TailRequest& request,
       TailControlSource& controls)
      : context_(context),
        criteria_(criteria),
        controls_(controls),
        launch_(request.launch),
        subscription_(context.store().runs()),
        announcer_(context, launch_.empty() ? start.marks.run : 0),
        shaders_(context, criteria, start, request.announces_shaders),
        sent_(request.after ? CheckCursor(*request.after, start.marks)
                            : PositionBeforeLast(context, criteria, launch_, start, request.last)) {
    // A launch's runs are all announced, and conditions are checked against all that have logged.
    const bool needs_old_runs = !launch_.empty() || !criteria.filter().conditions.empty();
    Adopt(context.store().runs().ReadRecent(sent_, needs_old_runs ? 0 : start.change));
  }

  void Follow() {
    std::optional<uint64_t> reported;
    while (true) {
      const bool is_last_round = finishing_;
      CheckConditions();
      shaders_.SendNews();
      CatchUp();
      if (skip_) Skip();
      announcer_.AfterRecords(runs_, marks_.run);
      if (reported != sent_) context_.Send(Position{sent_});
      reported = sent_;
      if (is_last_round) return;

      context_.ForgetNotices();
      settled_change_ = change_;
      shaders_.ForgetEnded(runs_, marks_.run);
      runs_.clear();
      if (!finishing_) Listen(Clock::time_point::max());
      subscription_.doorbell().Clear();
      Adopt(context_.store().runs().Read(settled_change_));
    }
  }

 private:
  void Adopt(Snapshot snapshot) {
    SHADERLOG_ASSERT(snapshot.change >= change_ && snapshot.marks.position >= marks_.position);
    marks_ = snapshot.marks;
    change_ = snapshot.change;
    runs_ = std::move(snapshot.runs);
    std::erase_if(runs_, [&](const RunPointer& stored) { return !IsWanted(criteria_, launch_, *stored); });
    shaders_.Update(runs_);
  }

  // Checks the conditions once, as soon as there are records to go by. It only warns, since a site that is
  // defined later may have the names that they use.
  void CheckConditions() {
    const auto has_logged = [](const RunPointer& stored) { return stored->run.records != 0; };
    if (has_checked_conditions_ || std::ranges::none_of(runs_, has_logged)) return;
    has_checked_conditions_ = true;
    if (const auto problem = criteria_.FindMeaninglessCondition(context_.store(), runs_)) {
      context_.SendNotice({"format", "warning: " + *problem});
    }
  }

  void Listen(Clock::time_point deadline) {
    const std::optional<TailControl> control = controls_.Receive(deadline, subscription_.doorbell().fd());
    if (control && control != TailControl::kFinish) skip_ = control;
    finishing_ |= control == TailControl::kFinish;
  }

  uint64_t CheckCursor(uint64_t after, const Marks& marks) const {
    if (after <= marks.position) return after;
    context_.SendNotice({"damage", "the cursor is beyond the end of the store; following from the end"});
    return marks.position;
  }

  std::vector<RunScan> ScansOf(const Criteria& criteria, Interval positions) const {
    std::vector<RunScan> scans;
    for (const RunPointer& stored : runs_) {
      if (stored->last_position >= positions.first)
        shaders_.Steer(scans.emplace_back(context_, criteria, stored, positions));
    }
    return scans;
  }

  // Stops early when told to skip.
  void CatchUp() {
    const auto go_on = [this] {
      Listen(Clock::now());
      return !skip_;
    };
    if (sent_ < marks_.position && go_on()) SendUpTo(marks_.position, criteria_, go_on);
  }

  // Sends matches for as long as `go_on` says, which it asks after each batch and window. Returns their
  // number.
  uint64_t SendUpTo(uint64_t position, const Criteria& criteria, const std::function<bool()>& go_on) {
    uint64_t count = 0;
    while (sent_ < position) {
      const Interval window{sent_ + 1, std::min(position, sent_ + kWindow)};
      std::vector<RunScan> scans = ScansOf(criteria, window);
      Merge merge(Order::kPosition);
      for (RunScan& scan : scans) {
        merge.Add(scan);
        scan.ReportEviction();
      }
      Packer packer(merge);
      while (std::optional<PackedRecords> packed = packer.Next()) {
        announcer_.BeforeRecords(*packed->scan);
        sent_ = packed->records.positions.back();
        count += packed->records.batch.size();
        context_.Send(std::move(packed->records));
        if (!go_on()) return count;
      }
      sent_ = window.last;
      if (!go_on()) break;
    }
    return count;
  }

  uint64_t CountMatches(Interval positions) const {
    uint64_t count = 0;
    for (RunScan& scan : ScansOf(criteria_, positions)) {
      for (const BlockRef& block : scan.FindRecords()) {
        const bool is_all_wanted =
            criteria_.takes_whole_runs() && block.bounds[Field::kPosition].first >= positions.first;
        count += is_all_wanted ? block.rows : scan.Select(block, Detail::kIds).rows.size();
      }
      scan.ReportEviction();
    }
    return count;
  }

  // Passes over all that is committed by now, and sends the number of matches that it has left out.
  void Skip() {
    const bool keeps_some = std::exchange(skip_, std::nullopt) == TailControl::kSkipKeeping;
    Adopt(context_.store().runs().Read(settled_change_));
    shaders_.SendNews();
    const Interval backlog{sent_ + 1, marks_.position};
    uint64_t count = CountMatches(backlog);
    if (keeps_some && count != 0) {
      std::vector<RunScan> scans = ScansOf(criteria_, backlog);
      const Merge::Suffix newest = Merge::FindLast(Order::kPosition, scans, kLinesAfterSkip);
      const auto always = [] { return true; };
      uint64_t kept = SendUpTo(newest.count == 0 ? backlog.last : newest.first.back() - 1,
                               criteria_.FromLevel(Level::kError), always);
      kept += SendUpTo(backlog.last, criteria_, always);
      count -= std::min(count, kept);
    }
    context_.Send(Count{count});
    sent_ = backlog.last;
  }

  QueryContext& context_;
  const Criteria& criteria_;
  TailControlSource& controls_;
  const std::string launch_;
  const RunTable::Subscription subscription_;
  Announcer announcer_;
  ShaderWatch shaders_;

  // These are from the latest snapshot. `runs_` has the selected runs that changed after `settled_change_`,
  // which is the last change that the viewer knows all about. At first it leaves out the runs that had ended
  // before `sent_`.
  std::vector<RunPointer> runs_;
  Marks marks_;
  uint64_t change_ = 0;
  uint64_t settled_change_ = 0;

  uint64_t sent_;  // Every match up to this position has been sent or skipped.
  bool has_checked_conditions_ = false;
  std::optional<TailControl> skip_;  // The one that the viewer has asked for.
  bool finishing_ = false;
};

}  // namespace

void AnswerTail(QueryContext& context, const TailRequest& request, TailControlSource& controls) {
  const RunTable& runs = context.store().runs();
  const Criteria criteria(request.filter, runs, DefaultRuns::kAll);
  Tail(context, criteria, runs.ReadRunning(), request, controls).Follow();
}

}  // namespace shaderlog::daemon
