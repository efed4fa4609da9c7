#include "agent/link/outbox.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "agent/link/wire.h"
#include "lib/base/assert.h"

namespace shaderlog::agent {

size_t Outbox::SizeWith(std::string_view body) const { return size() + kNumberedHeaderBytes + body.size(); }

void Outbox::Append(std::string_view body) {
  SHADERLOG_ASSERT(SizeWith(body) <= ring_.size());
  const std::string header = NumberedHeader(next_sequence(), body.size());
  frame_sizes_.push_back(static_cast<uint32_t>(header.size() + body.size()));
  Write(header);
  Write(body);
  Publish();
}

std::string_view Outbox::Unsent() const {
  SHADERLOG_ASSERT(sent_ <= size());
  const size_t start = (span_.begin + sent_) % ring_.size();
  return {&ring_[start], std::min(size() - sent_, ring_.size() - start)};
}

void Outbox::Acknowledge(uint64_t sequence) {
  for (; first_sequence_ <= sequence && !frame_sizes_.empty(); ++first_sequence_) {
    const uint32_t bytes = frame_sizes_.front();
    frame_sizes_.pop_front();
    span_ = {static_cast<uint32_t>((span_.begin + bytes) % ring_.size()), span_.size - bytes};
    sent_ -= std::min<size_t>(sent_, bytes);
  }
  if (empty()) span_.begin = 0;  // A quiet program then keeps to the first few pages.
  Publish();
}

void Outbox::Write(std::string_view bytes) {
  const size_t end = (span_.begin + span_.size) % ring_.size();
  const size_t before_wrap = bytes.copy(&ring_[end], ring_.size() - end);
  bytes.copy(ring_.data(), bytes.size(), before_wrap);
  span_.size += static_cast<uint32_t>(bytes.size());
}

void Outbox::Publish() {
  std::atomic_ref(reinterpret_cast<uint64_t&>(published_))
      .store(std::bit_cast<uint64_t>(span_), std::memory_order_release);
}

}  // namespace shaderlog::agent
