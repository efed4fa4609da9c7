#include "agent/layer/hazards/semaphore_scheduler.h"

#include <algorithm>
#include <utility>

namespace shaderlog::agent {

void SemaphoreScheduler::AddTimeline(SemaphoreId semaphore, uint64_t value) {
  timelines_[semaphore] = {value};
}

void SemaphoreScheduler::Submit(QueueIndex queue, QueuedBatch batch) {
  held_[queue].push_back(std::move(batch));
  RunWhatCan();
  if (held_[queue].size() > kMaxHeldBatches) SkipHeld();
}

bool SemaphoreScheduler::CanRun(const QueuedBatch& batch) const {
  return std::ranges::all_of(batch.waits, [&](const QueuedBatch::SemaphoreUse& wait) {
    const auto found = timelines_.find(wait.semaphore);
    if (found == timelines_.end()) return true;
    const auto& [reached, signals] = found->second;
    return wait.value <= reached || signals.lower_bound(wait.value) != signals.end();
  });
}

void SemaphoreScheduler::RunWhatCan() {
  for (bool has_run = true; std::exchange(has_run, false);) {
    for (auto& [queue, batches] : held_) {
      for (; !batches.empty() && CanRun(batches.front()); batches.pop_front()) {
        Run(queue, batches.front());
        has_run = true;
      }
    }
  }
}

void SemaphoreScheduler::Run(QueueIndex queue, const QueuedBatch& batch) {
  for (const QueuedBatch::SemaphoreUse& wait : batch.waits) Wait(queue, wait);
  for (const QueuedBatch::Step& step : batch.steps) Run(queue, step);
  for (const QueuedBatch::SemaphoreUse& signal : batch.signals) Signal(queue, signal);
  if (batch.fence) fences_[*batch.fence] = accesses_.Signal(queue, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
}

void SemaphoreScheduler::Run(QueueIndex queue, const QueuedBatch::Step& step) {
  std::vector<Hazard> hazards;
  if (const auto* command = std::get_if<QueuedBatch::Command>(&step)) {
    hazards = accesses_.Run(queue, *command);
  } else if (const auto* barrier = std::get_if<QueuedBatch::Barrier>(&step)) {
    hazards = accesses_.Barrier(queue, barrier->dependencies);
  } else if (const auto* set = std::get_if<QueuedBatch::SetEvent>(&step)) {
    events_[set->event] = accesses_.SetEvent(queue, set->stages);
  } else {
    const auto& wait = std::get<QueuedBatch::WaitForEvent>(step);
    hazards = accesses_.WaitForEvent(queue, events_[wait.event], wait.dependencies);
  }
  if (!hazards.empty()) report_(hazards);
}

void SemaphoreScheduler::Wait(QueueIndex queue, const QueuedBatch::SemaphoreUse& wait) {
  if (const auto timeline = timelines_.find(wait.semaphore); timeline != timelines_.end()) {
    const auto& [reached, signals] = timeline->second;
    if (wait.value <= reached) return;
    // Any signal that is high enough ends the wait, and the lower ones have come before it.
    const auto end = std::next(signals.lower_bound(wait.value));
    for (auto signal = signals.begin(); signal != end; ++signal)
      accesses_.WaitForSemaphore(queue, signal->second, wait.stages);
    return;
  }
  // One with no known signal comes from a swapchain, a sparse binding or another API.
  const auto signal = binaries_.extract(wait.semaphore);
  accesses_.WaitForSemaphore(queue, signal ? signal.mapped() : accesses_.Everything(), wait.stages);
}

void SemaphoreScheduler::Signal(QueueIndex queue, const QueuedBatch::SemaphoreUse& signal) {
  AccessTracker::Mark mark = accesses_.Signal(queue, signal.stages);
  const auto timeline = timelines_.find(signal.semaphore);
  if (timeline == timelines_.end()) {
    binaries_[signal.semaphore] = std::move(mark);
    return;
  }
  auto& signals = timeline->second.signals;
  signals[signal.value] = std::move(mark);
  if (signals.size() > kMaxSignals) signals.erase(signals.begin());
}

void SemaphoreScheduler::SignalFromHost(SemaphoreId semaphore, uint64_t value) {
  if (const auto timeline = timelines_.find(semaphore); timeline != timelines_.end())
    Advance(timeline->second, value);
}

bool SemaphoreScheduler::Reached(SemaphoreId semaphore, uint64_t value) {
  const auto timeline = timelines_.find(semaphore);
  if (timeline == timelines_.end() || value <= timeline->second.reached) return false;
  const auto has_come = [&](const QueuedBatch::SemaphoreUse& signal) {
    return signal.semaphore == semaphore && signal.value <= value;
  };
  if (IsAnyHeld([&](const QueuedBatch& batch) { return std::ranges::any_of(batch.signals, has_come); }))
    SkipHeld();
  const auto cause = timeline->second.signals.lower_bound(value);
  Advance(timeline->second, cause != timeline->second.signals.end() ? cause->first : value);
  return true;
}

void SemaphoreScheduler::Advance(Timeline& timeline, uint64_t value) {
  timeline.reached = std::max(timeline.reached, value);
  auto& signals = timeline.signals;
  for (; !signals.empty() && signals.begin()->first <= value; signals.erase(signals.begin()))
    accesses_.Retire(signals.begin()->second);
  RunWhatCan();
}

bool SemaphoreScheduler::Signalled(FenceId fence) {
  if (IsAnyHeld([&](const QueuedBatch& batch) { return batch.fence == fence; })) SkipHeld();
  const auto signal = fences_.extract(fence);
  if (signal) accesses_.Retire(signal.mapped());
  return !signal.empty();
}

bool SemaphoreScheduler::Signalled(EventId event) {
  const auto set = events_.extract(event);
  if (set) accesses_.Retire(set.mapped());
  return !set.empty();
}

void SemaphoreScheduler::Forget(SemaphoreId semaphore) {
  timelines_.erase(semaphore);
  binaries_.erase(semaphore);
}

bool SemaphoreScheduler::IsAnyHeld(const std::function<bool(const QueuedBatch&)>& test) const {
  return std::ranges::any_of(held_,
                             [&](const auto& queue) { return std::ranges::any_of(queue.second, test); });
}

// Something outside the process has let a held batch go. Nobody can say in what order they ran, or what their
// barriers have made safe, so the check starts afresh.
void SemaphoreScheduler::SkipHeld() {
  has_skipped_any_ = true;
  accesses_.Retire(accesses_.Everything());
  for (auto& [queue, batches] : held_) {
    for (const QueuedBatch& batch : std::exchange(batches, {})) {
      for (const QueuedBatch::SemaphoreUse& signal : batch.signals) Signal(queue, signal);
    }
  }
}

}  // namespace shaderlog::agent
