#include "agent/capture/submit_tracker.h"

#include <algorithm>

#include "agent/link/process_safety.h"
#include "lib/base/assert.h"

namespace shaderlog::agent {
namespace {

// How often the logs of running submits are read, and other queues' fences are looked at.
constexpr std::chrono::milliseconds kPollInterval{10};

// Submits pile into a log until this share of it is used, so light logging needs only one.
bool IsNearlyEmpty(const LogMemory& memory) {
  const WordRange region = memory.layout().regions[0];
  return memory.Used()[0].end - region.begin <= (region.end - region.begin) / 64;
}

}  // namespace

SubmitTracker::SubmitTracker(uint64_t log_capacity, const SharedRegion& shared, Link& link,
                             CounterReporter& counters, CaptureFilter& capture_filter, LogAllocator allocator)
    : log_capacity_(log_capacity),
      shared_(shared),
      link_(link),
      counters_(counters),
      capture_filter_(capture_filter),
      allocator_(std::move(allocator)),
      last_epoch_(static_cast<uint32_t>(Now())) {}  // Memory from a driver may hold an earlier run's packets.

void SubmitTracker::PrepareToLog() { AllocateLog(0); }

void SubmitTracker::AllocateLog(size_t index) {
  const MutexLock preparing(prepare_mutex_);
  {
    const MutexLock lock(mutex_);
    if (index < logs_.size() || grace_) return;
  }
  const LogBacking backing = allocator_(shared_.log(index));
  const MutexLock lock(mutex_);
  AddLog(backing);
}

void SubmitTracker::AddLog(const LogBacking& backing) {
  const size_t index = logs_.size();
  SHADERLOG_ASSERT(index < kLogMemoryCount);
  const std::span<char> shared = shared_.log(index);
  ++last_epoch_;
  Log& log = logs_.emplace_back(
      Log{LogMemory(LogLayout(log_capacity_), backing.words), backing.device_address, last_epoch_});
  log.memory.header() = {};
  log.memory.Reset(log.epoch);
  if (static_cast<void*>(backing.words) == shared.data()) {
    shared_.header().logs[index] = {shared_.LogOffset(index), log_capacity_};
  }
}

TrackedSubmit SubmitTracker::Begin(std::vector<Command> commands, bool logs,
                                   std::span<const uint64_t> overlapped) {
  if (logs) PrepareToLog();
  TrackedSubmit tracked;
  {
    const MutexLock lock(mutex_);
    if (logs && !grace_) current_log_ = ChooseLog();
    tracked = Number(std::move(commands));
    if (logs && grace_ && !device_lost_) {
      PrintNoticeOnce(
          "shaders that log were submitted after the run had ended, so their records are missing");
    }
    tracked.awaits_launch = !tracked.commands->empty() && !grace_;
    if (tracked.awaits_launch) Add(tracked, logs, overlapped);
  }
  if (tracked.awaits_launch) link_.SendCommands(*tracked.commands);  // It may wait for the daemon.
  return tracked;
}

TrackedSubmit SubmitTracker::Number(std::vector<Command> commands) {
  TrackedSubmit tracked{progress_.submits, progress_.dispatches, progress_.frames};
  auto in_force = capture_filter_.BeginSubmit(tracked.submit, tracked.frame, OldestInFlightLocked());
  tracked.filter = std::move(in_force.filter);
  tracked.probes = std::move(in_force.probes);
  ++progress_.submits;
  const Timestamp now = Now();
  for (Command& command : commands) {
    command.origin.dispatch = progress_.dispatches;
    command.origin.submit = tracked.submit;
    command.origin.frame = tracked.frame;
    command.origin.time = now;
    ++progress_.dispatches;
  }
  tracked.commands = std::make_shared<std::vector<Command>>(std::move(commands));
  return tracked;
}

void SubmitTracker::Add(TrackedSubmit& tracked, bool logs, std::span<const uint64_t> overlapped) {
  Submit& submit = submits_[tracked.submit];
  submit.commands = {tracked.commands};
  if (logs) {
    SHADERLOG_ASSERT(current_log_ < logs_.size());
    if (!IsHeld(current_log_)) logs_[current_log_].first_submit = OldestInFlightLocked();
    tracked.log_address = logs_[current_log_].device_address;
    submit.holds.set(current_log_);
  }
  for (const uint64_t number : overlapped) {
    const auto earlier = submits_.find(number);
    if (earlier == submits_.end() || earlier->second.finished) continue;
    earlier->second.holds |= submit.holds;
    earlier->second.commands.push_back(tracked.commands);
  }
  ReportProgressLocked();
}

size_t SubmitTracker::ChooseLog() {
  while (!grace_) {
    for (size_t step = 0; step < logs_.size(); ++step) {
      const size_t index = (current_log_ + step) % logs_.size();
      if (IsNearlyEmpty(logs_[index].memory)) return index;
    }
    if (logs_.size() < max_logs_) {
      try {
        const size_t count = logs_.size();
        const MutexUnlock unlock(mutex_);  // The drain goes on meanwhile.
        AllocateLog(count);
      } catch (const Error&) {
        max_logs_ = logs_.size();  // One is enough, if slower.
      }
      continue;
    }
    // A log that the GPU is done with will soon be empty. Failing that, share the current one, so that the
    // other gets its turn.
    PollFences();
    bool any_settled = false;
    for (size_t index = 0; index < logs_.size(); ++index) any_settled |= IsHeld(index) && IsSettled(index);
    if (!any_settled) break;
    drained_.Wait(mutex_);
  }
  return current_log_;
}

void SubmitTracker::Launch(uint64_t submit, std::shared_ptr<const Fence> fence) {
  {
    const MutexLock lock(mutex_);
    const auto found = submits_.find(submit);
    if (found == submits_.end()) return;
    found->second.finished = fence == nullptr;
    found->second.fence = std::move(fence);
  }
  work_arrived_.NotifyOne();
}

void SubmitTracker::EndFrame() {
  const MutexLock lock(mutex_);
  ++progress_.frames;
  capture_filter_.BeginFrame(progress_.frames);
}

Origin SubmitTracker::Next() const {
  const MutexLock lock(mutex_);
  return {progress_.dispatches, progress_.submits, progress_.frames};
}

void SubmitTracker::Observe(std::span<const uint64_t> submits) {
  const MutexLock lock(mutex_);
  bool is_news = false;
  for (const uint64_t number : submits) {
    const auto found = submits_.find(number);
    if (found != submits_.end()) {
      found->second.observed = true;
      is_news = true;
    }
    is_news |= std::ranges::count(progress_.unfinished_submits, number) != 0;  // Drained a moment ago.
  }
  // Without news the drain thread may be asleep. A report would then lie unsent, and the link would take that
  // for a daemon that doesn't answer.
  if (is_news) ReportProgressLocked();
}

bool SubmitTracker::IsPending(uint64_t submit) {
  const MutexLock lock(mutex_);
  const auto found = submits_.find(submit);
  if (found == submits_.end() || found->second.observed) return false;
  PollFence(found->second);
  return !found->second.finished;
}

uint64_t SubmitTracker::OldestInFlight() const {
  const MutexLock lock(mutex_);
  return OldestInFlightLocked();
}

uint64_t SubmitTracker::OldestInFlightLocked() const {
  return submits_.empty() ? progress_.submits : submits_.begin()->first;
}

void SubmitTracker::AwaitDrained(std::span<const uint64_t> submits, Clock::time_point deadline) {
  Countdown timeout(deadline - Clock::now(), kPollInterval);
  const MutexLock lock(mutex_);
  for (const uint64_t number : submits) {
    while (!grace_) {
      const auto found = submits_.find(number);
      if (found == submits_.end() || found->second.holds.none()) break;
      // Reading may take long, but always ends. Only the wait for the GPU needs the deadline.
      timeout.Tick();
      if (!found->second.finished && timeout.has_run_out()) return;
      drained_.WaitUntil(mutex_, Clock::now() + kPollInterval);
    }
  }
}

void SubmitTracker::Close(Clock::time_point deadline) {
  {
    const MutexLock lock(mutex_);
    const Countdown grace(deadline - Clock::now(), kPollInterval);
    if (!grace_ || grace.left() < grace_->left()) grace_ = grace;
  }
  work_arrived_.NotifyOne();
  drained_.NotifyAll();
}

bool SubmitTracker::AwaitWork() {
  const MutexLock lock(mutex_);
  while (submits_.empty() && !grace_) work_arrived_.Wait(mutex_);
  if (grace_) grace_->Tick();
  if (device_lost_ || submits_.empty() || (grace_ && grace_->has_run_out())) return false;

  PollFences();
  std::shared_ptr<const Fence> oldest;
  for (const auto& [number, submit] : submits_) {
    if (submit.finished && submit.being_read.none()) return true;
    if (!submit.finished && oldest == nullptr) oldest = submit.fence;
  }
  if (oldest == nullptr) {
    work_arrived_.WaitUntil(mutex_, Clock::now() + kPollInterval);
  } else {
    const MutexUnlock unlock(mutex_);
    link_.Flush();  // If this submit hangs, its commands are already with the daemon.
    oldest->Wait(kPollInterval);
  }
  return true;
}

void SubmitTracker::PollFences() {
  for (auto& [number, submit] : submits_) PollFence(submit);
}

void SubmitTracker::PollFence(Submit& submit) {
  if (submit.finished || submit.fence == nullptr) return;
  const Fence::State state = submit.fence->Wait({});
  submit.finished = state == Fence::State::kFinished;
  device_lost_ |= state == Fence::State::kDeviceLost;
}

void SubmitTracker::RemoveDrained() {
  std::erase_if(submits_,
                [](const auto& entry) { return entry.second.finished && entry.second.holds.none(); });
}

bool SubmitTracker::IsHeld(size_t log) const {
  return std::ranges::any_of(submits_, [&](const auto& entry) { return entry.second.holds[log]; });
}

bool SubmitTracker::IsSettled(size_t log) const {
  return std::ranges::none_of(
      submits_, [&](const auto& entry) { return entry.second.holds[log] && !entry.second.finished; });
}

std::vector<SubmitTracker::Reading> SubmitTracker::BeginReading(bool is_last) {
  const MutexLock lock(mutex_);
  if (!device_lost_) PollFences();
  RemoveDrained();
  std::vector<Reading> readings;
  for (size_t step = 1; step <= logs_.size(); ++step) {  // The current log has the latest work.
    const size_t index = (current_log_ + step) % logs_.size();
    if (!IsHeld(index)) continue;
    for (auto& [number, submit] : submits_) submit.being_read[index] = submit.finished && submit.holds[index];
    const bool is_settled = IsSettled(index);
    readings.push_back({index, logs_[index], logs_[index].memory.Used(), is_settled || is_last});
    if (is_settled || is_last) CountLoss(logs_[index]);
    // Work that we stop waiting for may yet log. On a lost device it can't.
    if (is_last && !is_settled && !device_lost_) counters_.NoteUncountedLoss();
  }
  return readings;
}

void SubmitTracker::EndReading(const Reading& reading) {
  {
    const MutexLock lock(mutex_);
    for (auto& [number, submit] : submits_) {
      if (submit.being_read[reading.index]) submit.holds.reset(reading.index);
      submit.being_read.reset(reading.index);
    }
    RemoveDrained();
    if (!IsHeld(reading.index)) {
      Log& log = logs_[reading.index];
      SHADERLOG_ASSERT(log.epoch == reading.log.epoch);
      log.epoch = ++last_epoch_;
      log.memory.Reset(log.epoch);
    }
  }
  drained_.NotifyAll();
}

void SubmitTracker::CountLoss(Log& log) {
  const uint64_t records = log.memory.lost_records();
  const uint64_t words = log.memory.lost_words();
  if (records == log.lost_records) return;
  counters_.CountGpuLoss(records - log.lost_records, (words - log.lost_words) * sizeof(uint32_t),
                         {log.first_submit, progress_.submits - 1});
  log.lost_records = records;
  log.lost_words = words;
}

void SubmitTracker::ReportProgress() {
  const MutexLock lock(mutex_);
  progress_.drained_submits = OldestInFlightLocked();
  for (size_t index = 0; index < logs_.size(); ++index) {
    // A log's loss is counted only once it has settled.
    if (const Log& log = logs_[index];
        !grace_ && IsHeld(index) && log.memory.lost_records() != log.lost_records)
      progress_.drained_submits = std::min(progress_.drained_submits, log.first_submit);
  }
  ReportProgressLocked();
}

void SubmitTracker::ReportProgressLocked() {
  progress_.unfinished_submits.clear();
  for (const auto& [number, submit] : submits_) {
    if (progress_.unfinished_submits.size() == RunCounters::kMaxUnfinished) break;
    if (submit.is_running()) progress_.unfinished_submits.push_back(number);
  }
  counters_.SetProgress(progress_);
}

bool SubmitTracker::device_lost() const {
  const MutexLock lock(mutex_);
  return device_lost_;
}

void SubmitTracker::NoteDeviceLost() {
  const MutexLock lock(mutex_);
  device_lost_ = true;
}

std::vector<Command> SubmitTracker::CommandsInFlight() const {
  const MutexLock lock(mutex_);
  std::vector<Command> commands;
  for (const auto& [number, submit] : submits_) {
    if (submit.is_running()) std::ranges::copy(*submit.commands[0], std::back_inserter(commands));
  }
  return commands;
}

uint64_t SubmitTracker::submitted() const {
  const MutexLock lock(mutex_);
  return progress_.dispatches;
}

std::optional<Command> SubmitTracker::Find(uint64_t dispatch) {
  const MutexLock lock(mutex_);
  for (const auto& [number, submit] : submits_) {
    for (const auto& commands : submit.commands) {
      const uint64_t index = dispatch - *commands->front().origin.dispatch;
      if (index < commands->size()) return (*commands)[index];
    }
  }
  return std::nullopt;
}

}  // namespace shaderlog::agent
