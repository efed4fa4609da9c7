#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "agent/capture/traced_frame.h"
#include "agent/link/link.h"
#include "lib/base/mutex.h"
#include "lib/filter/filter_history.h"
#include "lib/filter/site_follower.h"

namespace shaderlog::agent {

// The run's capture filter and probes, which `shaderlog set` can change. Each submit keeps those that were in
// force when it began. Thread-safe.
class CaptureFilter {
 public:
  struct InForce {
    FilterChange::Mode mode{};
    std::shared_ptr<const Filter> filter;
    std::shared_ptr<const Probes> probes;
  };

  // `known` returns the run's definitions as they are at the time.
  explicit CaptureFilter(
      std::span<const FilterTerm> first, const Probes& probes = {},
      std::function<Definitions()> known = [] { return Definitions(); });

  // Applies a request from the next submit on, and reports that to the daemon with a number in place of
  // "--frame next". Its probes, if any, replace those in force, which shaders must have by then.
  void Change(FilterChange request, Link& link);
  // If a reload has moved the sites that the filter names, changes the filter to name them again. Call it
  // before each submit that logs.
  void FollowSites(Link& link);
  // Returns what holds for a new submit. The filters of submits before `oldest_in_flight` may then be
  // forgotten.
  InForce BeginSubmit(uint64_t submit, uint64_t frame, uint64_t oldest_in_flight);
  void BeginFrame(uint64_t frame);

  InForce Latest() const;
  // The result has the filter of every submit that is in flight.
  std::shared_ptr<const FilterHistory> history() const;
  // Each change restarts it.
  TracedFrame& traced_frame() { return traced_frame_; }

 private:
  void Apply(FilterChange change, Link& link) REQUIRES(mutex_);
  void StartFollowing(const Definitions& known) REQUIRES(mutex_);

  const std::function<Definitions()> known_;
  TracedFrame traced_frame_;
  mutable Mutex mutex_;
  std::shared_ptr<const FilterHistory> history_ GUARDED_BY(mutex_);
  FilterChange::Mode mode_ GUARDED_BY(mutex_) = FilterChange::Mode::kFilter;
  std::vector<FilterTerm> terms_ GUARDED_BY(mutex_);
  std::shared_ptr<const Probes> probes_ GUARDED_BY(mutex_);
  std::optional<SiteFollower> follower_ GUARDED_BY(mutex_);
  std::atomic<bool> names_sites_ = false;  // Whether there is a follower.
  uint64_t last_request_ GUARDED_BY(mutex_) = 0;
  uint64_t next_submit_ GUARDED_BY(mutex_) = 0;
  uint64_t next_frame_ GUARDED_BY(mutex_) = 0;  // The first that hasn't ended and has had no submit.
  uint64_t oldest_in_flight_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
