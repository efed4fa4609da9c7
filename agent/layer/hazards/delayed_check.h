// Puts the check of each submit off until its shaders have said what they touched. This needs no device.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "agent/capture/gpu.h"
#include "agent/layer/hazards/semaphore_scheduler.h"

namespace shaderlog::agent {

// What one submit's shaders will have touched.
struct TouchEvidence {
  uint64_t submit = 0;
  // Narrows the submit's accesses to that. It may be called once the fence has signalled.
  std::function<void(std::span<QueuedBatch>)> narrow;
  // Nothing until the driver has had the submit. Null if no fence follows it.
  std::optional<std::shared_ptr<const Fence>> fence;
};

// Makes each call on two schedulers, in the same order:
// - The early one gets it at once, with all that each shader may touch. Its hazards are only suspected.
// - The late one gets it when the submits up to it have finished, with what they did touch. Its hazards are
//   reported. A submit whose evidence is lost, or can't be waited for, gets there as it is.
class DelayedCheck {
 public:
  // While more than this many calls, commands and barriers wait, the oldest submit goes without its evidence.
  static constexpr size_t kMaxWaiting = 1 << 16;

  // Both get the hazards of one command at a time. The result of `Suspect` is kept until the late scheduler
  // has had the same call.
  using Report = std::function<void(std::span<const Hazard>)>;
  using Suspect = std::function<std::shared_ptr<void>(std::span<const Hazard>)>;

  DelayedCheck(Report report, Suspect suspect);
  DelayedCheck(const DelayedCheck&) = delete;
  DelayedCheck& operator=(const DelayedCheck&) = delete;

  // `evidence` is null if there will be none.
  void Submit(QueueIndex queue, std::vector<QueuedBatch> batches,
              std::shared_ptr<const TouchEvidence> evidence = {});
  // Makes any other call, which must own what it uses. Returns the early scheduler's result.
  template <typename Call>
  auto Apply(Call call) {
    Waiting waiting{.call = call};
    if constexpr (std::is_void_v<decltype(call(early_))>) {
      call(early_);
      Add(std::move(waiting));
    } else {
      const auto result = call(early_);
      Add(std::move(waiting));
      return result;
    }
  }

  // Returns the fences that follow those of these submits which are waiting.
  std::vector<std::shared_ptr<const Fence>> FencesOf(std::span<const uint64_t> submits) const;
  // Checks the submits whose evidence has come.
  void CatchUp();
  // Checks all of them.
  void Finish();

  SemaphoreScheduler& late() { return late_; }

 private:
  struct Waiting {
    std::function<void(SemaphoreScheduler&)> call;  // Null for a submit.
    QueueIndex queue = 0;
    std::vector<QueuedBatch> batches;
    std::shared_ptr<const TouchEvidence> evidence;
    std::vector<std::shared_ptr<void>> suspicions;
    size_t size = 1;  // What it counts for against kMaxWaiting.
  };

  void Add(Waiting waiting);
  void CheckOldest();

  Suspect suspect_;
  std::vector<std::vector<Hazard>> suspected_;  // By the early scheduler, in the current call.
  SemaphoreScheduler early_;
  SemaphoreScheduler late_;
  std::deque<Waiting> waiting_;
  size_t waiting_size_ = 0;
};

}  // namespace shaderlog::agent
