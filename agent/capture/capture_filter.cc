#include "agent/capture/capture_filter.h"

namespace shaderlog::agent {

void CaptureFilter::Change(FilterChange request, Link& link) {
  if (request.mode > FilterChange::Mode::kOff)
    Fail("shaderlog {} has no such mode of capture", SHADERLOG_VERSION);
  const MutexLock lock(mutex_);
  request.submit = next_submit_;
  request.time = Now();
  request.filter = WithNextFrame(std::move(request.filter), next_frame_);
  auto history = std::make_shared<FilterHistory>(*history_);
  history->Add(request);
  history->ForgetBefore(oldest_in_flight_);
  history_ = std::move(history);
  traced_frame_.Restart(next_submit_, next_frame_);
  link.Report(request);  // Under the lock, so that it precedes the submit's commands.
}

std::shared_ptr<const Filter> CaptureFilter::BeginSubmit(uint64_t submit, uint64_t frame,
                                                         uint64_t oldest_in_flight) {
  const MutexLock lock(mutex_);
  next_submit_ = submit + 1;
  next_frame_ = frame + 1;
  oldest_in_flight_ = oldest_in_flight;
  return history_->At(submit);
}

void CaptureFilter::BeginFrame(uint64_t frame) {
  const MutexLock lock(mutex_);
  next_frame_ = frame;
}

std::shared_ptr<const FilterHistory> CaptureFilter::history() const {
  const MutexLock lock(mutex_);
  return history_;
}

}  // namespace shaderlog::agent
