#pragma once

#include <algorithm>
#include <atomic>
#include <memory>

#include "lib/base/mutex.h"
#include "lib/base/time.h"
#include "lib/record/filter.h"
#include "lib/record/origin.h"
#include "lib/record/probes.h"

namespace shaderlog::agent {

// Which shaders are to have which probes.
struct Plan {
  Probes probes;
  Filter shaders;                  // Only its stages, entries and shaders count.
  bool has_launch_probes = false;  // The run began with probes, and they haven't been cleared.
  uint64_t number = 0;             // The launch's is 0.
  Clock::time_point since;

  bool ChoosesLike(const Filter& filter) const {
    return shaders.stages == filter.stages && shaders.entries == filter.entries &&
           shaders.shaders == filter.shaders;
  }
};

// Whether a filter lets no command through from `next` on, so that probes are of no use.
inline bool IsPast(const Filter& filter, const Origin& next) {
  const auto are_all_before = [](const std::vector<Interval>& intervals, uint64_t number) {
    return !intervals.empty() &&
           std::ranges::all_of(intervals, [&](const Interval& one) { return one.last < number; });
  };
  return are_all_before(filter.dispatches, *next.dispatch) || are_all_before(filter.submits, *next.submit) ||
         are_all_before(filter.frames, *next.frame);
}

// The plan that command buffers are recorded by. Thread-safe.
class CurrentPlan {
 public:
  explicit CurrentPlan(Plan first) { Set(std::move(first)); }

  // This takes no lock.
  bool has_probes() const { return has_probes_.load(std::memory_order_acquire); }

  std::shared_ptr<const Plan> Get() const {
    const ReaderLock lock(mutex_);
    return plan_;
  }

  void Set(Plan plan) {
    auto shared = std::make_shared<const Plan>(std::move(plan));
    const MutexLock lock(mutex_);
    plan_ = std::move(shared);
    has_probes_ = plan_->probes.RewriteShaders();
  }

 private:
  mutable SharedMutex mutex_;
  std::shared_ptr<const Plan> plan_ GUARDED_BY(mutex_);
  std::atomic<bool> has_probes_ = false;
};

}  // namespace shaderlog::agent
