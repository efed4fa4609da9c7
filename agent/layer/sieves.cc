#include "agent/layer/sieves.h"

namespace shaderlog::agent {

GpuFilterPool::Place GpuFilterPool::For(const TrackedSubmit& ticket, Capture& capture) {
  while (!retired_.empty() &&
         capture.submit_tracker().OldestInFlight() >= retired_.front().first_submit_without)
    retired_.pop_front();
  if (ticket.log_address != 0 && ticket.filter != filter_) Replace(ticket, capture.notices());
  if (!current_) return {};

  if (applies_) {
    Definitions changed;
    capture.shaders().Refresh(changed, current_->definitions_version);
    current_->writer.AdmitSites(changed, current_->words());
  }
  return Place{current_->buffer->address(), turn_, applies_};
}

void GpuFilterPool::Replace(const TrackedSubmit& ticket, Notices& notices) {
  applies_ = false;
  filter_ = ticket.filter;
  if (!filter_->TestsInvocations() && !filter_->TestsSites()) return;
  try {
    Sieve sieve{GpuFilterWriter(*filter_)};
    sieve.buffer = MappedBuffer::ForUpload(driver_, sieve.writer.words() * sizeof(uint32_t));
    sieve.writer.Write(sieve.words());
    if (current_) retired_.push_back({std::move(current_->buffer), ticket.submit});
    current_ = std::move(sieve);
    applies_ = true;
    turn_ ^= 1;
  } catch (const Error& error) {
    notices.Add("filter", fmt::format("shaders log everything, and the capture filter is applied afterwards, "
                                      "since {}",
                                      error.what()));
  }
}

}  // namespace shaderlog::agent
