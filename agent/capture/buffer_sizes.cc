#include "agent/capture/buffer_sizes.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "agent/link/resource_limits.h"
#include "agent/link/shared_region.h"
#include "lib/base/text.h"
#include "lib/ipc/framing.h"
#include "lib/packet/log_memory.h"

namespace shaderlog::agent {
namespace {

constexpr size_t kRunThreads = 3;  // The drain's, and the link's two.
constexpr uint64_t kLeastOutboxBytes = kMaxMessageBytes;
constexpr uint64_t kLeastShrunkLog = 1 * kMiB;  // A smaller one takes as much room.

}  // namespace

BufferSizes BufferSizes::WithinLimits(uint64_t log_capacity) {
  CheckDescriptorsAndStack();
  const Allowance allowed =
      std::ranges::min(MemoryAllowance(kRunThreads), FileAllowance(), {}, &Allowance::bytes);
  BufferSizes sizes{log_capacity, kOutboxBytes};
  while (SharedRegion::BytesFor(sizes.log_bytes(), sizes.outbox_bytes) > allowed.bytes) {
    if (sizes.outbox_bytes > std::max(sizes.log_capacity, kLeastOutboxBytes)) {
      sizes.outbox_bytes /= 2;
    } else if (sizes.log_capacity > kLeastShrunkLog) {
      sizes.log_capacity = std::bit_ceil(sizes.log_capacity) / 2;
    } else {
      Fail("'{}' leaves too little room for {} of shared memory; raise it", allowed.limit,
           FormatSize(SharedRegion::BytesFor(sizes.log_bytes(), sizes.outbox_bytes)));
    }
  }
  std::vector<std::string> shrunk;
  if (sizes.log_capacity != log_capacity)
    shrunk.push_back(
        fmt::format("log memory from {} to {}", FormatSize(log_capacity), FormatSize(sizes.log_capacity)));
  if (sizes.outbox_bytes != kOutboxBytes)
    shrunk.push_back(
        fmt::format("the outbox from {} to {}", FormatSize(kOutboxBytes), FormatSize(sizes.outbox_bytes)));
  if (!shrunk.empty())
    sizes.notice = fmt::format("'{}' has shrunk {}; raise it if records are lost", allowed.limit,
                               Join(shrunk, ", and "));
  return sizes;
}

uint64_t BufferSizes::log_bytes() const { return LogLayout(log_capacity).words * sizeof(uint32_t); }

}  // namespace shaderlog::agent
