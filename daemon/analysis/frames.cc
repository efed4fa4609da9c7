#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "daemon/analysis/analysis.h"
#include "daemon/query/listings.h"
#include "daemon/query/read_ahead.h"

namespace shaderlog::daemon {
namespace {

uint64_t FirstSubmit(const BlockRef& block) { return block.bounds[Field::kSubmit].first; }

std::vector<BlockRef> ByFirstSubmit(std::vector<BlockRef> blocks) {
  std::ranges::stable_sort(blocks, {}, FirstSubmit);
  return blocks;
}

// Reads the blocks of commands and of records together, in order of their first submit. Frames rise with
// submits, so it holds only the frames that the blocks still to come may add to.
class FrameCounter {
 public:
  FrameCounter(RunScan& scan, const std::function<void(FrameSummary)>& take) : scan_(scan), take_(take) {}

  void Run() {
    ReadAhead reader(scan_, ByFirstSubmit(scan_.FindRecords()), Detail::kIds);
    size_t next = 0;
    const auto add_records_up_to = [&](uint64_t submit) {
      for (; next < reader.blocks().size() && FirstSubmit(reader.blocks()[next]) <= submit; ++next) {
        FinishBefore(FirstSubmit(reader.blocks()[next]));
        CountByOrigin(reader.Take(next), std::bind_front(&FrameCounter::Add, this));
      }
    };
    if (!ChoosesByRecords(scan_.filter())) {
      for (const BlockRef& block : ByFirstSubmit(scan_.FindCommands())) {
        add_records_up_to(FirstSubmit(block));
        FinishBefore(FirstSubmit(block));
        for (const Command& command : scan_.ReadCommands(block)) {
          if (CommandMatches(scan_, command)) Add(command.origin, 0);
        }
      }
    }
    add_records_up_to(kAbsent);
    while (!open_.empty()) FinishFirst();
  }

 private:
  struct OpenFrame {
    Timestamp time = kAbsent;
    std::set<uint64_t> submits, dispatches;
    uint64_t records = 0;
  };

  void Add(const Origin& origin, uint64_t records) {
    if (!origin.frame || !origin.submit) return;
    OpenFrame& frame = open_[*origin.frame];
    frame.time = std::min(frame.time, origin.time);
    frame.submits.insert(*origin.submit);
    if (origin.dispatch) frame.dispatches.insert(*origin.dispatch);
    frame.records += records;
  }

  // Passes on each frame that another has followed by that submit.
  void FinishBefore(uint64_t submit) {
    while (open_.size() > 1 && *std::next(open_.begin())->second.submits.begin() <= submit) FinishFirst();
  }

  void FinishFirst() {
    const auto node = open_.extract(open_.begin());
    const auto& [time, submits, dispatches, records] = node.mapped();
    const auto is_finished = [&](uint64_t submit) { return scan_.run().counters.IsFinished(submit); };
    take_({node.key(), time, *submits.begin(), submits.size(), dispatches.empty() ? 0 : *dispatches.begin(),
           dispatches.size(), records, std::ranges::all_of(submits, is_finished)});
  }

  RunScan& scan_;
  const std::function<void(FrameSummary)>& take_;
  std::map<uint64_t, OpenFrame> open_;
};

}  // namespace

void SummarizeFrames(RunScan& scan, const std::function<void(FrameSummary)>& take) {
  FrameCounter(scan, take).Run();
}

}  // namespace shaderlog::daemon
