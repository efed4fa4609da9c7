#include "agent/capture/submit_tracker.h"

#include <algorithm>

#include "agent/link/process_safety.h"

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

SubmitTracker::SubmitTracker(const AgentOptions& options, const SharedRegion& shared, Link& link,
                             CaptureFilter& capture_filter, LogAllocator allocator)
    : layout_(options.buffer_bytes),
      shared_(shared),
      link_(link),
      capture_filter_(capture_filter),
      allocator_(std::move(allocator)),
      last_epoch_(static_cast<uint32_t>(Now())) {  // Memory from a driver may hold an earlier run's packets.
  counters_.buffer_bytes = options.buffer_bytes;
}

void SubmitTracker::PrepareToLog() {
  const std::lock_guard lock(mutex_);
  if (logs_.empty()) Allocate(0);
}

void SubmitTracker::Allocate(size_t index) {
  const std::span<char> shared = shared_.log(index);
  const LogBacking backing = allocator_(shared);
  Log& log =
      logs_.emplace_back(Log{LogMemory(layout_, backing.words), backing.device_address, ++last_epoch_});
  log.memory.header() = {};
  log.memory.Reset(log.epoch);
  if (static_cast<void*>(backing.words) == shared.data()) {
    shared_.header().logs[index] = {shared_.LogOffset(index), counters_.buffer_bytes};
  }
}

TrackedSubmit SubmitTracker::Begin(std::vector<Command> commands, bool logs,
                                   std::span<const uint64_t> overlapped) {
  std::unique_lock lock(mutex_);
  if (logs && !closing_deadline_) current_log_ = ChooseLog(lock);
  TrackedSubmit ticket{counters_.submits, counters_.dispatches, counters_.frames};
  ticket.filter = capture_filter_.BeginSubmit(ticket.submit, OldestInFlightLocked());
  ++counters_.submits;
  const Timestamp now = Now();
  for (Command& command : commands) {
    command.origin = {counters_.dispatches++, ticket.submit, counters_.frames, now,
                      std::move(command.origin.context)};
  }
  ticket.commands = std::make_shared<std::vector<Command>>(std::move(commands));
  if (logs && closing_deadline_ && !device_lost_) {
    PrintNoticeOnce("shaders that log were submitted after the run had ended, so their records are missing");
  }
  ticket.awaits_launch = !ticket.commands->empty() && !closing_deadline_;
  if (!ticket.awaits_launch) return ticket;

  Submit& submit = submits_[ticket.submit] = {{ticket.commands}};
  if (logs) {
    if (!IsHeld(current_log_)) logs_[current_log_].first_submit = OldestInFlightLocked();
    ticket.log_address = logs_[current_log_].device_address;
    submit.holds.set(current_log_);
  }
  for (const uint64_t number : overlapped) {
    const auto earlier = submits_.find(number);
    if (earlier == submits_.end() || earlier->second.finished) continue;
    earlier->second.holds |= submit.holds;
    earlier->second.commands.push_back(ticket.commands);
  }
  ReportLocked();
  lock.unlock();
  link_.SendCommands(*ticket.commands);
  return ticket;
}

size_t SubmitTracker::ChooseLog(std::unique_lock<std::mutex>& lock) {
  while (!closing_deadline_) {
    for (size_t step = 0; step < logs_.size(); ++step) {
      const size_t index = (current_log_ + step) % logs_.size();
      if (IsNearlyEmpty(logs_[index].memory)) return index;
    }
    if (logs_.size() < max_logs_) {
      try {
        Allocate(logs_.size());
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
    drained_.wait(lock);
  }
  return current_log_;
}

void SubmitTracker::Launch(uint64_t submit, std::shared_ptr<const Fence> fence) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = submits_.find(submit);
    if (found == submits_.end()) return;
    found->second.finished = fence == nullptr;
    found->second.fence = std::move(fence);
  }
  work_arrived_.notify_one();
}

void SubmitTracker::EndFrame() {
  const std::lock_guard lock(mutex_);
  ++counters_.frames;
}

void SubmitTracker::Observe(std::span<const uint64_t> submits) {
  const std::lock_guard lock(mutex_);
  bool is_news = false;
  for (const uint64_t number : submits) {
    const auto found = submits_.find(number);
    if (found != submits_.end()) is_news = found->second.observed = true;
    is_news |= std::ranges::count(reported_.unfinished_submits, number) != 0;  // Drained a moment ago.
  }
  // Only then is the drain thread sure to wake and flush the link, which would otherwise blame the daemon.
  if (is_news) ReportLocked();
}

bool SubmitTracker::IsPending(uint64_t submit) {
  const std::lock_guard lock(mutex_);
  const auto found = submits_.find(submit);
  if (found == submits_.end() || found->second.observed) return false;
  PollFence(found->second);
  return !found->second.finished;
}

uint64_t SubmitTracker::OldestInFlight() const {
  const std::lock_guard lock(mutex_);
  return OldestInFlightLocked();
}

void SubmitTracker::AwaitDrained(std::span<const uint64_t> submits, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  for (const uint64_t number : submits) {
    while (!closing_deadline_) {
      const auto found = submits_.find(number);
      if (found == submits_.end() || found->second.holds.none()) break;
      // Reading may take long, but always ends. Only the wait for the GPU needs the deadline.
      if (!found->second.finished && Clock::now() >= deadline) return;
      drained_.wait_for(lock, kPollInterval);
    }
  }
}

void SubmitTracker::Close(Clock::time_point deadline) {
  {
    const std::lock_guard lock(mutex_);
    closing_deadline_ = std::min(deadline, closing_deadline_.value_or(deadline));
  }
  work_arrived_.notify_one();
  drained_.notify_all();
}

bool SubmitTracker::AwaitWork() {
  std::unique_lock lock(mutex_);
  work_arrived_.wait(lock, [&] { return !submits_.empty() || closing_deadline_; });
  if (device_lost_ || submits_.empty() || (closing_deadline_ && Clock::now() >= *closing_deadline_))
    return false;

  PollFences();
  std::shared_ptr<const Fence> oldest;
  for (const auto& [number, submit] : submits_) {
    if (submit.finished && submit.being_read.none()) return true;
    if (!submit.finished && oldest == nullptr) oldest = submit.fence;
  }
  if (oldest == nullptr) {
    work_arrived_.wait_for(lock, kPollInterval);
  } else {
    lock.unlock();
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

bool SubmitTracker::IsHeld(size_t log) const {
  return std::ranges::any_of(submits_, [&](const auto& entry) { return entry.second.holds[log]; });
}

bool SubmitTracker::IsSettled(size_t log) const {
  return std::ranges::none_of(
      submits_, [&](const auto& entry) { return entry.second.holds[log] && !entry.second.finished; });
}

std::vector<SubmitTracker::Reading> SubmitTracker::BeginReading(bool is_last) {
  const std::lock_guard lock(mutex_);
  if (!device_lost_) PollFences();
  std::erase_if(submits_,
                [](const auto& entry) { return entry.second.finished && entry.second.holds.none(); });
  std::vector<Reading> readings;
  for (size_t step = 1; step <= logs_.size(); ++step) {  // The current log has the latest work.
    const size_t index = (current_log_ + step) % logs_.size();
    if (!IsHeld(index)) continue;
    for (auto& [number, submit] : submits_) submit.being_read[index] = submit.finished && submit.holds[index];
    const bool is_settled = IsSettled(index);
    readings.push_back({index, logs_[index], logs_[index].memory.Used(), is_settled || is_last});
    if (is_settled || is_last) CountLoss(logs_[index]);
    // Work that we stop waiting for may yet log. On a lost device it can't.
    counters_.uncounted_loss |= is_last && !is_settled && !device_lost_;
  }
  return readings;
}

void SubmitTracker::EndReading(const Reading& reading, bool got_through) {
  if (!got_through) return;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [number, submit] : submits_) {
      if (submit.being_read[reading.index]) submit.holds.reset(reading.index);
      submit.being_read.reset(reading.index);
    }
    std::erase_if(submits_,
                  [](const auto& entry) { return entry.second.finished && entry.second.holds.none(); });
    if (!IsHeld(reading.index)) {
      Log& log = logs_[reading.index];
      log.memory.Reset(log.epoch = ++last_epoch_);
    }
  }
  drained_.notify_all();
}

void SubmitTracker::CountLoss(Log& log) {
  const uint64_t records = log.memory.lost_records();
  if (records == log.lost_records) return;
  Interval& submits = counters_.overflowed_submits;
  submits = {counters_.lost_gpu == 0 ? log.first_submit : std::min(submits.first, log.first_submit),
             counters_.submits - 1};
  counters_.lost_gpu += records - std::exchange(log.lost_records, records);
  const uint64_t words = log.memory.lost_words();
  const uint64_t bytes =
      counters_.buffer_bytes + (words - std::exchange(log.lost_words, words)) * sizeof(uint32_t);
  // The margin covers the reserve for errors, and what earlier submits may leave in a log.
  counters_.needed_bytes = std::max(counters_.needed_bytes, bytes + bytes / 16);
}

void SubmitTracker::CountDropped(uint64_t records) {
  const std::lock_guard lock(mutex_);
  counters_.lost_agent += records;
  ReportLocked();
}

void SubmitTracker::CountOverflow(uint64_t entries, uint64_t text_bytes) {
  const std::lock_guard lock(mutex_);
  counters_.lost_entries += entries;
  counters_.lost_text_bytes += text_bytes;
  ReportLocked();
}

uint64_t SubmitTracker::AdmitFindings(SiteId site, uint64_t count) {
  const std::lock_guard lock(mutex_);
  return caps_.Admit(site, count, counters_.repeats);
}

Batch SubmitTracker::ApplyFindingCaps(const Batch& batch, const Definitions& definitions) {
  const std::lock_guard lock(mutex_);
  return caps_.Apply(batch, definitions, counters_.repeats);
}

void SubmitTracker::NoteUncountedLoss() {
  const std::lock_guard lock(mutex_);
  counters_.uncounted_loss = true;
  ReportLocked();
}

RunCounters SubmitTracker::Report() {
  const std::lock_guard lock(mutex_);
  ReportLocked();
  return counters_;
}

void SubmitTracker::ReportLocked() {
  counters_.unfinished_submits.clear();
  for (const auto& [number, submit] : submits_) {
    if (counters_.unfinished_submits.size() == RunCounters::kMaxUnfinished) break;
    if (!submit.finished && !submit.observed) counters_.unfinished_submits.push_back(number);
  }
  if (counters_ != reported_) link_.Report(reported_ = counters_);
}

bool SubmitTracker::device_lost() const {
  const std::lock_guard lock(mutex_);
  return device_lost_;
}

void SubmitTracker::NoteDeviceLost() {
  const std::lock_guard lock(mutex_);
  device_lost_ = true;
}

std::vector<Command> SubmitTracker::CommandsInFlight() const {
  const std::lock_guard lock(mutex_);
  std::vector<Command> commands;
  for (const auto& [number, submit] : submits_) {
    if (!submit.finished && !submit.observed)
      std::ranges::copy(*submit.commands[0], std::back_inserter(commands));
  }
  return commands;
}

uint64_t SubmitTracker::submitted() const {
  const std::lock_guard lock(mutex_);
  return counters_.dispatches;
}

std::optional<Command> SubmitTracker::Find(uint64_t dispatch) {
  const std::lock_guard lock(mutex_);
  for (const auto& [number, submit] : submits_) {
    for (const auto& commands : submit.commands) {
      const uint64_t index = dispatch - *commands->front().origin.dispatch;
      if (index < commands->size()) return (*commands)[index];
    }
  }
  return std::nullopt;
}

}  // namespace shaderlog::agent
