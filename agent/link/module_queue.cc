#include "agent/link/module_queue.h"

#include <utility>

namespace shaderlog::agent {

bool ModuleQueue::Add(std::string body, size_t limit) {
  if (waiting_bytes_ + body.size() > limit) return false;
  waiting_bytes_ += waiting_.emplace_back(std::move(body)).size();
  return true;
}

void ModuleQueue::MoveTo(Outbox& outbox, size_t share, size_t limit) {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const std::string& body = waiting_.front();
    const Appended appended{outbox.next_sequence(), outbox.SizeWith(body) - outbox.size()};
    // With its framing, the largest module is over the share by itself.
    if (!in_outbox_.empty() && bytes_in_outbox_ + appended.bytes > share) return;
    if (outbox.SizeWith(body) > limit) return;
    outbox.Append(body);
    in_outbox_.push_back(appended);
    bytes_in_outbox_ += appended.bytes;
    waiting_bytes_ -= body.size();
  }
}

void ModuleQueue::Acknowledge(uint64_t sequence) {
  for (; !in_outbox_.empty() && in_outbox_.front().sequence <= sequence; in_outbox_.pop_front())
    bytes_in_outbox_ -= in_outbox_.front().bytes;
}

bool ModuleQueue::DropWaiting() {
  waiting_.clear();
  return std::exchange(waiting_bytes_, 0) != 0;
}

}  // namespace shaderlog::agent
