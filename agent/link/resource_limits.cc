#include "agent/link/resource_limits.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::agent {
namespace {

constexpr uint64_t kShare = 4;
constexpr uint64_t kRunDescriptors = 3;  // The shared memory, the socket, and for a moment the launch report.
constexpr uint64_t kLeastStackBytes = 128 * kKiB;
// The address space that malloc sets aside for each thread.
constexpr uint64_t kArenaBytes = 64 * kMiB;

uint64_t LimitOn(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// It follows `ulimit -s`.
uint64_t ThreadStackBytes() {
  pthread_attr_t defaults;
  size_t bytes = 0;
  pthread_attr_init(&defaults);
  pthread_attr_getstacksize(&defaults, &bytes);
  pthread_attr_destroy(&defaults);
  return bytes;
}

// `field` is the column of /proc/self/statm that counts against the limit. See proc(5).
uint64_t ShareOf(int resource, size_t field, uint64_t overhead) {
  const uint64_t limit = LimitOn(resource);
  if (limit == RLIM_INFINITY) return UINT64_MAX;
  const std::string pages = ReadFile("/proc/self/statm", kKiB);
  const uint64_t used = ParseNumber(Split(pages, ' ').at(field)) * getpagesize();
  const uint64_t share = (limit - std::min(used, limit)) / kShare;
  return share - std::min(overhead, share);
}

}  // namespace

Allowance MemoryAllowance(size_t threads) {
  constexpr size_t kSizeField = 0, kDataField = 5;
  const uint64_t stacks = threads * ThreadStackBytes();
  return std::ranges::min(
      Allowance{ShareOf(RLIMIT_AS, kSizeField, stacks + threads * kArenaBytes), "ulimit -v"},
      Allowance{ShareOf(RLIMIT_DATA, kDataField, stacks), "ulimit -d"}, {}, &Allowance::bytes);
}

Allowance FileAllowance() { return {LimitOn(RLIMIT_FSIZE), "ulimit -f"}; }

void CheckDescriptorsAndStack() {
  if (ThreadStackBytes() < kLeastStackBytes)
    Fail("'ulimit -s' gives threads less than the {} of stack that capture needs",
         FormatSize(kLeastStackBytes));
  constexpr uint64_t kWanted = kShare * kRunDescriptors;
  uint64_t unused = 0;
  for (auto fd = static_cast<int>(std::min<uint64_t>(LimitOn(RLIMIT_NOFILE), INT_MAX));
       fd > 0 && unused < kWanted; --fd)
    unused += fcntl(fd - 1, F_GETFD) < 0 ? 1 : 0;
  if (unused < kWanted) Fail("'ulimit -n' leaves fewer than {} descriptors; raise it", kWanted);
}

}  // namespace shaderlog::agent
