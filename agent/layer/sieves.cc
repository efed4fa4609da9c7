#include "agent/layer/sieves.h"

namespace shaderlog::agent {

Sieves::Place Sieves::For(const Ledger::Ticket& ticket, Capture& capture) {
  while (!retired_.empty() && capture.ledger().OldestInFlight() >= retired_.front().first_submit_without)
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

void Sieves::Replace(const Ledger::Ticket& ticket, Notices& notices) {
  applies_ = false;
  filter_ = ticket.filter;
  if (!filter_->TestsInvocations() && !filter_->TestsSites()) return;
  try {
    Sieve sieve{SieveWriter(*filter_)};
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
