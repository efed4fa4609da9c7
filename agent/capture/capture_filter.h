#pragma once

#include <memory>

#include "agent/capture/traced_frame.h"
#include "agent/link/link.h"
#include "lib/base/mutex.h"
#include "lib/filter/filter_history.h"

namespace shaderlog::agent {

// The run's capture filter, which `shaderlog set` can change. Each submit keeps the filter that was in force
// when it began. Thread-safe.
class CaptureFilter {
 public:
  explicit CaptureFilter(std::span<const FilterTerm> first)
      : history_(std::make_shared<FilterHistory>(first)) {}

  // Applies a request from the next submit on, and reports that to the daemon with a number in place of
  // "--frame next". Throws, and changes nothing, if the request is beyond this version.
  void Change(FilterChange request, Link& link);
  // Returns the filter of a new submit. The filters of submits before `oldest_in_flight` may then be
  // forgotten.
  std::shared_ptr<const Filter> BeginSubmit(uint64_t submit, uint64_t frame, uint64_t oldest_in_flight);
  void BeginFrame(uint64_t frame);

  // The result has the filter of every submit that is in flight.
  std::shared_ptr<const FilterHistory> history() const;
  // Each change restarts it.
  TracedFrame& traced_frame() { return traced_frame_; }

 private:
  TracedFrame traced_frame_;
  mutable Mutex mutex_;
  std::shared_ptr<const FilterHistory> history_ GUARDED_BY(mutex_);
  uint64_t next_submit_ GUARDED_BY(mutex_) = 0;
  uint64_t next_frame_ GUARDED_BY(mutex_) = 0;  // The first that hasn't ended and has had no submit.
  uint64_t oldest_in_flight_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
