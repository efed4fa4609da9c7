// Matches semaphore waits with their signals. This needs no device.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>
#include <variant>
#include <vector>

#include "agent/layer/hazards/access_tracker.h"

namespace shaderlog::agent {

// Any number that tells one such object from the others.
enum class EventId : uint64_t {};
enum class FenceId : uint64_t {};
enum class SemaphoreId : uint64_t {};

// One batch of a submit, with its command buffers unrolled.
struct QueuedBatch {
  using Command = std::vector<Access>;
  struct Barrier {
    std::vector<Dependency> dependencies;
  };
  struct SetEvent {
    EventId event;
    StageMask stages;
  };
  struct WaitForEvent {
    EventId event;
    std::vector<Dependency> dependencies;
  };
  using Step = std::variant<Command, Barrier, SetEvent, WaitForEvent>;

  struct SemaphoreUse {
    SemaphoreId semaphore;
    uint64_t value = 0;  // Ignored unless it is a timeline.
    StageMask stages = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
  };

  std::vector<SemaphoreUse> waits;
  std::vector<Step> steps;
  std::vector<SemaphoreUse> signals;
  std::optional<FenceId> fence;
};

// Passes batches to the AccessTracker in an order in which they can run.
//
// A batch that waits for a timeline value is held until something is known to signal that value, and so are
// the batches behind it on its queue. Its hazards may therefore be reported during a later call.
class SemaphoreScheduler {
 public:
  static constexpr size_t kMaxHeldBatches = 4096;
  // For each timeline. A wait for a value that was dropped counts as one for the next.
  static constexpr size_t kMaxSignals = 256;

  // `report` gets the hazards of one command at a time.
  explicit SemaphoreScheduler(std::function<void(std::span<const Hazard>)> report)
      : report_(std::move(report)) {}

  void AddTimeline(SemaphoreId semaphore, uint64_t value);
  void Submit(QueueIndex queue, QueuedBatch batch);
  void SignalFromHost(SemaphoreId semaphore, uint64_t value);

  // What the host has seen. Each returns whether it is news.
  bool Reached(SemaphoreId semaphore, uint64_t value);
  bool Signalled(FenceId fence);
  bool Signalled(EventId event);

  void Forget(SemaphoreId semaphore);
  void Forget(FenceId fence) { fences_.erase(fence); }
  void Forget(EventId event) { events_.erase(event); }

  AccessTracker& accesses() { return accesses_; }
  // Whether some batch has gone unchecked, since no signal that it waited for was seen.
  bool has_skipped_any() const { return has_skipped_any_; }

 private:
  struct Timeline {
    uint64_t reached = 0;                             // As far as the host knows.
    std::map<uint64_t, AccessTracker::Mark> signals;  // Of greater values.
  };

  bool CanRun(const QueuedBatch& batch) const;
  void RunWhatCan();
  void Run(QueueIndex queue, const QueuedBatch& batch);
  void Run(QueueIndex queue, const QueuedBatch::Step& step);
  void Wait(QueueIndex queue, const QueuedBatch::SemaphoreUse& wait);
  void Signal(QueueIndex queue, const QueuedBatch::SemaphoreUse& signal);
  void Advance(Timeline& timeline, uint64_t value);
  bool IsAnyHeld(const std::function<bool(const QueuedBatch&)>& test) const;
  void SkipHeld();

  std::function<void(std::span<const Hazard>)> report_;
  AccessTracker accesses_;
  std::map<QueueIndex, std::deque<QueuedBatch>> held_;
  std::unordered_map<SemaphoreId, Timeline> timelines_;
  std::unordered_map<SemaphoreId, AccessTracker::Mark> binaries_;  // Those that are signalled.
  std::unordered_map<FenceId, AccessTracker::Mark> fences_;
  std::unordered_map<EventId, AccessTracker::Mark> events_;
  bool has_skipped_any_ = false;
};

}  // namespace shaderlog::agent
