#include "daemon/query/tail.h"

#include <algorithm>

#include "daemon/query/announcer.h"
#include "daemon/query/packer.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

// How many positions are searched at a time, which bounds the memory for lists of blocks.
constexpr uint64_t kWindow = 1 << 22;

class Tail {
 public:
  Tail(QueryContext& context, const Scope& scope, const TailRequest& request, TailControlSource& controls)
      : context_(context),
        criteria_(scope.criteria),
        controls_(controls),
        launch_(request.launch),
        subscription_(context.store().runs()),
        announcer_(context, launch_.empty() ? scope.snapshot.marks.run : 0) {
    subscription_.doorbell().Ring();  // A change may have come between the snapshot and the subscription.
    Adopt(scope.snapshot);
    sent_ = request.after ? CheckCursor(*request.after) : PositionBeforeLast(request.last);
  }

  void Follow() {
    std::optional<uint64_t> reported;
    while (true) {
      const bool is_last_round = finishing_;
      CheckConditions();
      CatchUp();
      if (skipping_) Skip();
      announcer_.AfterRecords(runs_, marks_.run);
      if (reported != sent_) context_.Send(Position{sent_});
      reported = sent_;
      if (is_last_round) return;

      context_.ForgetNotices();
      settled_change_ = change_;
      runs_.clear();
      if (!finishing_) Listen(Clock::time_point::max());
      subscription_.doorbell().Clear();
      Adopt(context_.store().runs().Read(settled_change_));
    }
  }

 private:
  void Adopt(const Snapshot& snapshot) {
    SHADERLOG_ASSERT(snapshot.change >= change_ && snapshot.marks.position >= marks_.position);
    marks_ = snapshot.marks;
    change_ = snapshot.change;
    runs_ = criteria_.ChooseRuns(snapshot);
    if (launch_.empty()) return;
    std::erase_if(runs_, [&](const RunPointer& stored) { return stored->run.identity.launch != launch_; });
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
    skipping_ |= control == TailControl::kSkip;
    finishing_ |= control == TailControl::kFinish;
  }

  uint64_t CheckCursor(uint64_t after) {
    if (after <= marks_.position) return after;
    context_.SendNotice({"damage", "the cursor is beyond the end of the store; following from the end"});
    return marks_.position;
  }

  std::vector<RunScan> ScansOf(Interval positions) const {
    std::vector<RunScan> scans;
    for (const RunPointer& stored : runs_) {
      if (stored->last_position >= positions.first)
        scans.emplace_back(context_, criteria_, stored, positions);
    }
    return scans;
  }

  uint64_t PositionBeforeLast(uint64_t count) const {
    uint64_t before = marks_.position;
    for (uint64_t end = marks_.position; count != 0 && end != 0; end -= std::min(end, kWindow)) {
      std::vector<RunScan> scans = ScansOf({end - std::min(end, kWindow) + 1, end});
      const Merge::Suffix suffix = Merge::FindLast(Order::kPosition, scans, count);
      if (suffix.count != 0) before = suffix.first.back() - 1;
      count -= suffix.count;
    }
    return before;
  }

  // Stops early when told to skip.
  void CatchUp() {
    while (sent_ < marks_.position) {
      Listen(Clock::now());
      if (skipping_) return;
      SendWindow({sent_ + 1, std::min(marks_.position, sent_ + kWindow)});
    }
  }

  void SendWindow(Interval positions) {
    std::vector<RunScan> scans = ScansOf(positions);
    Merge merge(Order::kPosition);
    for (RunScan& scan : scans) {
      merge.Add(scan);
      scan.ReportEviction();
    }
    Packer packer(merge);
    while (std::optional<PackedRecords> packed = packer.Next()) {
      announcer_.BeforeRecords(*packed->scan);
      sent_ = packed->records.positions.back();
      context_.Send(std::move(packed->records));
      Listen(Clock::now());
      if (skipping_) return;
    }
    sent_ = positions.last;
  }

  // Passes over all that is committed by now, and sends the number of matches in it.
  void Skip() {
    skipping_ = false;
    Adopt(context_.store().runs().Read(settled_change_));
    const Interval positions{sent_ + 1, marks_.position};
    uint64_t count = 0;
    for (RunScan& scan : ScansOf(positions)) {
      for (const BlockRef& block : scan.FindRecords()) {
        const bool is_all_wanted =
            criteria_.takes_whole_runs() && block.bounds[Field::kPosition].first >= positions.first;
        count += is_all_wanted ? block.rows : scan.Select(block, Detail::kIds).rows.size();
      }
      scan.ReportEviction();
    }
    context_.Send(Count{count});
    sent_ = marks_.position;
  }

  QueryContext& context_;
  const Criteria& criteria_;
  TailControlSource& controls_;
  const std::string launch_;
  const RunTable::Subscription subscription_;
  Announcer announcer_;

  // These are from the latest snapshot. `runs_` has the selected runs that changed after `settled_change_`,
  // which is the last change that the viewer knows all about.
  std::vector<RunPointer> runs_;
  Marks marks_;
  uint64_t change_ = 0;
  uint64_t settled_change_ = 0;

  uint64_t sent_ = 0;  // Every match up to this position has been sent or skipped.
  bool has_checked_conditions_ = false;
  bool skipping_ = false;
  bool finishing_ = false;
};

}  // namespace

void AnswerTail(QueryContext& context, const TailRequest& request, TailControlSource& controls) {
  const Scope scope(context.store(), request.filter, DefaultRuns::kAll);
  Tail(context, scope, request, controls).Follow();
}

}  // namespace shaderlog::daemon
