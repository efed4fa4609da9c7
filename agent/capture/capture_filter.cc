#include "agent/capture/capture_filter.h"

namespace shaderlog::agent {

void CaptureFilter::Change(FilterChange request, Link& link) {
  const MutexLock lock(mutex_);
  if (request.probes && request.probes->keeps_filter) {
    request.mode = mode_;
    request.filter = terms_;
  }
  request.submit = next_submit_;
  request.time = Now();
  request.filter = WithNextFrame(std::move(request.filter), next_frame_);
  auto history = std::make_shared<FilterHistory>(*history_);
  history->Add(request);
  history->ForgetBefore(oldest_in_flight_);
  history_ = std::move(history);
  mode_ = request.mode;
  terms_ = request.filter;
  if (request.probes) probes_ = std::make_shared<Probes>(request.probes->probes);
  traced_frame_.Restart(next_submit_, next_frame_);
  link.Report(request);  // Under the lock, so that it precedes the submit's commands.
}

CaptureFilter::InForce CaptureFilter::BeginSubmit(uint64_t submit, uint64_t frame,
                                                  uint64_t oldest_in_flight) {
  const MutexLock lock(mutex_);
  next_submit_ = submit + 1;
  next_frame_ = frame + 1;
  oldest_in_flight_ = oldest_in_flight;
  return {mode_, history_->At(submit), probes_};
}

CaptureFilter::InForce CaptureFilter::Latest() const {
  const MutexLock lock(mutex_);
  return {mode_, history_->At(std::nullopt), probes_};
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
