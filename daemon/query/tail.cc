#include "daemon/query/tail.h"

#include <algorithm>

#include "daemon/query/announcer.h"
#include "daemon/query/packer.h"

namespace shaderlog::daemon {
namespace {

// How many positions are searched at a time, which bounds the memory for lists of blocks.
constexpr uint64_t kWindow = 1 << 22;

class Tail {
 public:
  Tail(const QueryContext& inquiry, const Snapshot& snapshot, const TailOptions& options)
      : context_(inquiry),
        viewer_(inquiry.viewer),
        launch_(options.launch),
        watch_(inquiry.store.runs()),
        announcer_(viewer_, launch_.empty() ? snapshot.marks.run : 0) {
    watch_.doorbell().Ring();  // A change may have come between the snapshot and the watch.
    Adopt(snapshot);
    sent_ = options.after ? CheckCursor(*options.after) : PositionBeforeLast(options.last);
  }

  void Follow() {
    for (std::optional<uint64_t> reported;;) {
      const bool is_last_round = finishing_;
      CheckConditions();
      CatchUp();
      if (std::exchange(skipping_, false)) Skip();
      announcer_.AfterRecords(runs_, marks_.run);
      if (std::exchange(reported, sent_) != sent_) viewer_.SendPosition(sent_);
      if (is_last_round) return;

      viewer_.ForgetNotices();
      settled_change_ = change_;
      runs_.clear();
      if (!finishing_) Listen(Channel::kNever);
      watch_.doorbell().Clear();
      Adopt(context_.store.runs().Read(settled_change_));
    }
  }

 private:
  void Adopt(const Snapshot& snapshot) {
    marks_ = snapshot.marks;
    change_ = snapshot.change;
    runs_ = context_.criteria.ChooseRuns(snapshot);
    if (launch_.empty()) return;
    std::erase_if(runs_, [&](const RunPointer& stored) { return stored->run.identity.launch != launch_; });
  }

  // Once, as soon as there are records to go by. It only warns, since sites to come may have the names.
  void CheckConditions() {
    const auto has_logged = [](const RunPointer& stored) { return stored->run.records != 0; };
    if (has_checked_conditions_ || std::ranges::none_of(runs_, has_logged)) return;
    has_checked_conditions_ = true;
    if (const auto problem = context_.criteria.FindMeaninglessCondition(context_.store, runs_)) {
      viewer_.SendNotice({"format", "warning: " + *problem});
    }
  }

  void Listen(Clock::time_point deadline) {
    const std::optional<TailControl> control = viewer_.ReceiveControl(deadline, watch_.doorbell().fd());
    skipping_ |= control == TailControl::kSkip;
    finishing_ |= control == TailControl::kFinish;
  }

  uint64_t CheckCursor(uint64_t after) {
    if (after <= marks_.position) return after;
    viewer_.SendNotice({"damage", "the cursor is beyond the end of the store; following from the end"});
    return marks_.position;
  }

  std::vector<RunScan> ScansOf(Interval positions) const {
    std::vector<RunScan> scans;
    for (const RunPointer& stored : runs_) {
      if (stored->last_position >= positions.first) scans.emplace_back(context_, stored, positions);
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
    while (const std::optional<EncodedBatch> parcel = packer.Next()) {
      announcer_.BeforeRecords(*parcel->scan);
      viewer_.SendRecords(parcel->scan->run().id, parcel->records.batch, parcel->records.positions);
      sent_ = parcel->records.positions.back();
      Listen(Clock::now());
      if (skipping_) return;
    }
    sent_ = positions.last;
  }

  void Skip() {
    Adopt(context_.store.runs().Read(settled_change_));
    const Interval positions{sent_ + 1, marks_.position};
    uint64_t count = 0;
    for (RunScan& scan : ScansOf(positions)) {
      for (const BlockRef& block : scan.FindRecords()) {
        const bool is_all_wanted =
            context_.criteria.takes_whole_runs() && block.bounds[Field::kPosition].first >= positions.first;
        count += is_all_wanted ? block.rows : scan.Select(block, Detail::kIds).rows.size();
      }
      scan.ReportEviction();
    }
    viewer_.SendCount(count);
    sent_ = marks_.position;
  }

  const QueryContext& context_;
  Viewer& viewer_;
  const std::string launch_;
  const RunTable::Watch watch_;
  Announcer announcer_;

  // The latest snapshot. It has the wanted runs that changed after `settled_change_`.
  std::vector<RunPointer> runs_;
  Marks marks_;
  uint64_t change_ = 0;
  uint64_t settled_change_ = 0;

  uint64_t sent_ = 0;  // Every match up to this position.
  bool has_checked_conditions_ = false;
  bool skipping_ = false;
  bool finishing_ = false;
};

}  // namespace

void AnswerTail(const QueryContext& inquiry, const Snapshot& snapshot, const TailOptions& options) {
  Tail(inquiry, snapshot, options).Follow();
}

}  // namespace shaderlog::daemon
