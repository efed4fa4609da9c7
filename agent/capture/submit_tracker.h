#pragma once

#include <array>
#include <bitset>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "agent/capture/capture_filter.h"
#include "agent/capture/gpu.h"
#include "agent/link/link.h"
#include "lib/filter/finding_caps.h"
#include "lib/packet/packet_decoder.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

// One of the log memories, in one epoch.
struct Log {
  LogMemory memory;
  uint64_t device_address = 0;
  uint32_t epoch = 0;
  uint64_t lost_records = 0;  // The header's counts, as last taken into the counters.
  uint64_t lost_words = 0;
  uint64_t first_submit = 0;  // No earlier one has written it since it was last empty.
};

struct TrackedSubmit {
  uint64_t submit = 0;
  uint64_t first_dispatch = 0;
  uint64_t frame = 0;
  uint64_t log_address = 0;  // 0 if the submit is not to log.
  std::shared_ptr<const std::vector<Command>> commands;
  std::shared_ptr<const Filter> filter;  // What to capture of it.
  bool awaits_launch = false;            // Not if it has no commands, or the tracker is closed.
};

// The books of a run: which submits are in flight, which log memory each may write, and the counters.
// The program's threads enter submits here, and the drain thread strikes them off. Thread-safe.
//
// A log memory is reset only when no submit holds it and all its packets have been read.
class SubmitTracker : public CommandSource {
 public:
  using Used = std::array<WordRange, 2>;

  // What the drain thread may read of one log memory.
  struct Reading {
    size_t index = 0;
    Log log;
    Used used;
    bool is_settled = false;  // No shader will write within `used` any more.
  };

  SubmitTracker(const AgentOptions& options, const SharedRegion& shared, Link& link,
                CaptureFilter& capture_filter, LogAllocator allocator);

  // ---- For the program's threads.

  // Makes sure that there is log memory, and throws if there can't be.
  void PrepareToLog();
  // Numbers a submit and its commands, and announces them. Launch must follow if the ticket says so.
  //
  // If it `logs`, it gets log memory, for which it may wait on the drain thread, but never on the GPU.
  // `overlapped` are pending submits that run some of the same recorded commands, and so will follow the same
  // slots.
  TrackedSubmit Begin(std::vector<Command> commands, bool logs, std::span<const uint64_t> overlapped);
  // Without a fence, the submit never reached the driver.
  void Launch(uint64_t submit, std::shared_ptr<const Fence> fence);
  void EndFrame();
  // The program has seen these submits finish.
  void Observe(std::span<const uint64_t> submits);
  bool IsPending(uint64_t submit);
  // All earlier submits have finished, and been read.
  uint64_t OldestInFlight() const;
  // Waits until the records of these submits have been read, or the deadline passes.
  void AwaitDrained(std::span<const uint64_t> submits, Clock::time_point deadline);
  // From now on nothing logs. Pending submits have until the deadline to finish.
  void Close(Clock::time_point deadline);

  // ---- For the drain thread.

  // Waits until there may be something to read. Returns false once the tracker is closed and waiting is over.
  bool AwaitWork();
  // Takes what the logs hold by now. With `is_last`, whatever is pending is given up on.
  std::vector<Reading> BeginReading(bool is_last);
  // Strikes off what `reading` has covered, if it `got_through`, and resets the log if it can.
  void EndReading(const Reading& reading, bool got_through);
  void CountDropped(uint64_t records);
  // What found a buffer of the program's own full.
  void CountOverflow(uint64_t entries, uint64_t text_bytes);
  // How many of these findings of one site to keep, within kMaxFindingsOfSite. The rest count as its repeats.
  uint64_t AdmitFindings(SiteId site, uint64_t count);
  Batch ApplyFindingCaps(const Batch& batch, const Definitions& definitions);
  void NoteUncountedLoss();
  // Sends the counters if it has changed, and returns it.
  RunCounters Report();
  bool device_lost() const;
  void NoteDeviceLost();
  // The commands of the submits not seen to finish.
  std::vector<Command> CommandsInFlight() const;

  uint64_t submitted() const override;
  std::optional<Command> Find(uint64_t dispatch) override;

 private:
  struct Submit {
    // Its own, then those of later submits that overlap it, whose tags its packets may carry.
    std::vector<std::shared_ptr<const std::vector<Command>>> commands;
    std::shared_ptr<const Fence> fence;
    std::bitset<kLogMemoryCount> holds;
    std::bitset<kLogMemoryCount> being_read;  // It had finished when the current Reading of that log began.
    bool finished = false;                    // By our own fence, so its writes can be read.
    bool observed = false;                    // By the program, which may be a moment sooner.
  };

  uint64_t OldestInFlightLocked() const {
    return submits_.empty() ? counters_.submits : submits_.begin()->first;
  }
  size_t ChooseLog(std::unique_lock<std::mutex>& lock);
  void Allocate(size_t index);
  void PollFences();
  void PollFence(Submit& submit);
  bool IsSettled(size_t log) const;
  bool IsHeld(size_t log) const;
  void CountLoss(Log& log);
  void ReportLocked();

  const LogLayout layout_;
  const SharedRegion& shared_;
  Link& link_;
  CaptureFilter& capture_filter_;
  const LogAllocator allocator_;

  mutable std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable drained_;
  std::vector<Log> logs_;
  size_t max_logs_ = kLogMemoryCount;
  size_t current_log_ = 0;
  uint32_t last_epoch_;
  std::map<uint64_t, Submit> submits_;
  RunCounters counters_;
  RunCounters reported_;
  FindingCaps caps_;
  bool device_lost_ = false;
  std::optional<Clock::time_point> closing_deadline_;
};

}  // namespace shaderlog::agent
