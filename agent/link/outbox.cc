#include "agent/link/outbox.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "agent/link/wire.h"
#include "lib/base/assert.h"
#include "lib/ipc/framing.h"

namespace shaderlog::agent {

size_t Outbox::SizeWith(std::string_view body) const { return size() + kNumberedHeaderBytes + body.size(); }

void Outbox::Append(std::string_view body, bool has_records) {
  constexpr size_t kLeastReferableBytes = 16 * kKiB;
  SHADERLOG_ASSERT(SizeWith(body) <= ring_.size());
  const std::string header = NumberedHeader(next_sequence(), body.size());
  const auto bytes = static_cast<uint32_t>(header.size() + body.size());
  const bool wraps = (span_.begin + size()) % ring_.size() + bytes > ring_.size();
  const Referable referable{next_sequence(), acknowledged_bytes_ + size(), bytes};
  frame_sizes_.push_back(bytes);
  Write(header);
  Write(body);
  Publish();
  if (has_records && bytes >= kLeastReferableBytes && !wraps) referables_.push_back(referable);
}

std::string_view Outbox::Unsent() const {
  SHADERLOG_ASSERT(sent_ <= size());
  const size_t start = (span_.begin + sent_) % ring_.size();
  const Referable* next = NextReferable();
  const size_t end = next != nullptr ? next->position - acknowledged_bytes_ : size();
  return {&ring_[start], std::min(end - sent_, ring_.size() - start)};
}

std::string Outbox::TakeReferences() {
  std::string frames;
  for (const Referable* next = NextReferable();
       next != nullptr && next->position == acknowledged_bytes_ + sent_; next = NextReferable()) {
    const size_t start = (span_.begin + sent_) % ring_.size();
    frames +=
        EncodeRecordsInOutbox(next->sequence, start + kFrameHeaderBytes, next->bytes - kFrameHeaderBytes);
    sent_ += next->bytes;
  }
  return frames;
}

const Outbox::Referable* Outbox::NextReferable() const {
  const auto next =
      std::ranges::lower_bound(referables_, acknowledged_bytes_ + sent_, {}, &Referable::position);
  return daemon_reads_ring_ && next != referables_.end() ? &*next : nullptr;
}

void Outbox::Rewind(bool daemon_reads_ring) {
  sent_ = 0;
  daemon_reads_ring_ = daemon_reads_ring;
}

void Outbox::Acknowledge(uint64_t sequence) {
  for (; first_sequence_ <= sequence && !frame_sizes_.empty(); ++first_sequence_) {
    const uint32_t bytes = frame_sizes_.front();
    frame_sizes_.pop_front();
    span_ = {static_cast<uint32_t>((span_.begin + bytes) % ring_.size()), span_.size - bytes};
    sent_ -= std::min<size_t>(sent_, bytes);
    acknowledged_bytes_ += bytes;
  }
  while (!referables_.empty() && referables_.front().sequence <= sequence) referables_.pop_front();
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
