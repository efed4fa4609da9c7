#include "agent/layer/submit/gpu_filter_pool.h"

namespace shaderlog::agent {

GpuFilterPool::Place GpuFilterPool::For(const TrackedSubmit& tracked, Capture& capture) {
  while (!retired_.empty() &&
         capture.submit_tracker().OldestInFlight() >= retired_.front().first_submit_without)
    retired_.pop_front();
  if (tracked.log_address != 0 && tracked.filter != filter_) Replace(tracked, capture.notices());
  if (!current_) return {};

  if (applies_) current_->writer.AdmitSites(capture.shaders().Snapshot(), current_->words());
  return Place{current_->buffer->address(), turn_, applies_};
}

void GpuFilterPool::Replace(const TrackedSubmit& tracked, Notices& notices) {
  applies_ = false;
  filter_ = tracked.filter;
  if (!filter_->TestsInvocations() && !filter_->TestsSites()) return;
  try {
    GpuFilter fresh{GpuFilterWriter(*filter_)};
    fresh.buffer = MappedBuffer::ForUpload(driver_, fresh.writer.words() * sizeof(uint32_t));
    fresh.writer.Write(fresh.words());
    if (current_) retired_.push_back({std::move(current_->buffer), tracked.submit});
    current_ = std::move(fresh);
    applies_ = true;
    turn_ ^= 1;
  } catch (const Error& error) {
    notices.Add("filter", fmt::format("shaders log everything, and the capture filter is applied afterwards, "
                                      "since {}",
                                      error.what()));
  }
}

}  // namespace shaderlog::agent
