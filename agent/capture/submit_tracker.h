#pragma once

#include <array>
#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/capture/capture_filter.h"
#include "agent/capture/counter_reporter.h"
#include "agent/capture/gpu.h"
#include "agent/link/link.h"
#include "lib/base/mutex.h"
#include "lib/packet/packet_decoder.h"
#include "lib/record/command.h"

namespace shaderlog::agent {

// One of the log memories, in one epoch.
struct Log {
  LogMemory memory;
  uint64_t device_address = 0;
  uint32_t epoch = 0;
  // How much of the loss in the memory's header the run's counters already include.
  uint64_t lost_records = 0;
  uint64_t lost_words = 0;
  uint64_t first_submit = 0;  // No earlier submit has written it since it was last empty.
};

// The numbers that a submit has been given, and how it is to be captured.
struct TrackedSubmit {
  uint64_t submit = 0;
  uint64_t first_dispatch = 0;
  uint64_t frame = 0;
  uint64_t log_address = 0;  // 0 if the submit is not to log.
  std::shared_ptr<const std::vector<Command>> commands;
  std::shared_ptr<const Filter> filter;
  std::shared_ptr<const Probes> probes;
  bool awaits_launch = false;  // False if it has no commands, or the tracker is closed.
};

// Tracks which submits are in flight, and which log memory each may write. Thread-safe.
//
// The program's threads add submits. The drain thread removes each one when it has finished and its records
// have been read. A log memory is reset only when no submit holds it.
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

  SubmitTracker(uint64_t log_capacity, const SharedRegion& shared, Link& link, CounterReporter& counters,
                CaptureFilter& capture_filter, LogAllocator allocator);

  // ---- For the program's threads.

  // Allocates log memory if there is none yet, which holds up no submit. Throws if that fails.
  void PrepareToLog();
  // Numbers a submit and its commands, and announces them. Launch must follow if the result awaits it.
  //
  // A submit that `logs` gets log memory. For that it may wait on the drain thread, but never on the GPU.
  // `overlapped` lists the pending submits that run some of the same recorded commands, and so share their
  // slots with this one.
  TrackedSubmit Begin(std::vector<Command> commands, bool logs, std::span<const uint64_t> overlapped);
  // Gives the fence that follows the submit. Null means that the submit never reached the driver.
  void Launch(uint64_t submit, std::shared_ptr<const Fence> fence);
  void EndFrame();
  // The numbers that the next command would get.
  Origin Next() const;

  // Notes that the program has seen these submits finish.
  void Observe(std::span<const uint64_t> submits);
  bool IsPending(uint64_t submit);
  // All submits before the result have finished, and have been read.
  uint64_t OldestInFlight() const;
  // Waits until the records of these submits have been read. The deadline bounds only the wait for the GPU.
  void AwaitDrained(std::span<const uint64_t> submits, Clock::time_point deadline);

  // Stops new submits from logging. Pending submits have until the deadline to finish. Both deadlines move
  // back by the time for which the process is stopped.
  void Close(Clock::time_point deadline);

  // ---- For the drain thread.

  // Waits until there may be something to read. Returns false once the tracker is closed and waiting is over.
  bool AwaitWork();
  // Returns what the logs hold by now. With `is_last`, it gives up on the submits that are still pending.
  std::vector<Reading> BeginReading(bool is_last);
  // Call it when all of `reading` has been read. It removes the submits that this covered, and resets the log
  // if no other holds it.
  void EndReading(const Reading& reading);
  // Passes the submits' state on to the run's counters.
  void ReportProgress();

  bool device_lost() const;
  void NoteDeviceLost();
  // The commands of the submits that haven't been seen to finish.
  std::vector<Command> CommandsInFlight() const;

  uint64_t submitted() const override;
  std::optional<Command> Find(uint64_t dispatch) override;

 private:
  struct Submit {
    bool is_running() const { return !finished && !observed; }

    // Its own commands, then those of later submits that overlap it, since its packets may carry their tags.
    std::vector<std::shared_ptr<const std::vector<Command>>> commands;
    std::shared_ptr<const Fence> fence;
    std::bitset<kLogMemoryCount> holds;
    std::bitset<kLogMemoryCount> being_read;  // It had finished when the current Reading of that log began.
    bool finished = false;                    // Our own fence has signalled, so its writes can be read.
    bool observed = false;                    // The program has seen it finish, which may be a moment sooner.
  };

  TrackedSubmit Number(std::vector<Command> commands) REQUIRES(mutex_);
  void Add(TrackedSubmit& tracked, bool logs, std::span<const uint64_t> overlapped) REQUIRES(mutex_);
  uint64_t OldestInFlightLocked() const REQUIRES(mutex_);
  size_t ChooseLog() REQUIRES(mutex_);
  // Does nothing if that log exists, or the tracker is closed.
  void AllocateLog(size_t index) EXCLUDES(mutex_);
  void AddLog(const LogBacking& backing) REQUIRES(mutex_);
  void PollFences() REQUIRES(mutex_);
  void PollFence(Submit& submit) REQUIRES(mutex_);
  void RemoveDrained() REQUIRES(mutex_);
  bool IsSettled(size_t log) const REQUIRES(mutex_);
  bool IsHeld(size_t log) const REQUIRES(mutex_);
  void CountLoss(Log& log) REQUIRES(mutex_);
  void ReportProgressLocked() REQUIRES(mutex_);

  const uint64_t log_capacity_;
  const SharedRegion& shared_;
  Link& link_;
  CounterReporter& counters_;
  CaptureFilter& capture_filter_;
  const LogAllocator allocator_;

  Mutex prepare_mutex_ ACQUIRED_BEFORE(mutex_);  // Held while a log is allocated.
  mutable Mutex mutex_;
  CondVar work_arrived_;
  CondVar drained_;
  std::vector<Log> logs_ GUARDED_BY(mutex_);
  size_t max_logs_ GUARDED_BY(mutex_) = kLogMemoryCount;
  size_t current_log_ GUARDED_BY(mutex_) = 0;
  uint32_t last_epoch_ GUARDED_BY(mutex_);
  std::map<uint64_t, Submit> submits_ GUARDED_BY(mutex_);
  SubmitProgress progress_ GUARDED_BY(mutex_);  // Its unfinished submits are those that were last reported.
  bool device_lost_ GUARDED_BY(mutex_) = false;
  std::optional<Countdown> grace_ GUARDED_BY(mutex_);  // Set once the tracker is closed.
};

}  // namespace shaderlog::agent
