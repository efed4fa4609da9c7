#include "agent/link/shared_region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

constexpr uint64_t kLogAlignment = 2 * kMiB;

constexpr uint64_t RoundUp(uint64_t number, uint64_t step) { return (number + step - 1) / step * step; }

// Maps the file at a multiple of 4 GiB if the address space allows, and anywhere if not.
//
// On a CPU driver a device address is the host's, and a shader reads it in two halves. With both log memories
// under one high half, a slot can be pointed from one to the other while a shader reads it.
char* Map(const UniqueFd& file, size_t bytes) {
  constexpr uint64_t kAlignment = 4 * kGiB;
  char* place = nullptr;
  void* room =
      mmap(nullptr, bytes + kAlignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) {
    const auto start = reinterpret_cast<uintptr_t>(room);
    const size_t before = RoundUp(start, kAlignment) - start;
    place = static_cast<char*>(room) + before;
    munmap(room, before);
    munmap(place + bytes, kAlignment - before);
  }
  const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
  void* base = mmap(place, bytes, PROT_READ | PROT_WRITE, flags, file.get(), 0);
  if (base == MAP_FAILED) FailErrno("map shared memory");
  return static_cast<char*>(base);
}

}  // namespace

SharedRegion::SharedRegion(size_t log_bytes)
    : log_bytes_(RoundUp(log_bytes, kLogAlignment)),
      file_(memfd_create("shaderlog", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  const uint64_t bytes = LogOffset(kLogMemoryCount);
  // Past this limit, ftruncate would kill the program with SIGXFSZ.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
    Fail("can't create {} of shared memory: 'ulimit -f' allows less", FormatSize(bytes));
  if (!file_ || ftruncate(file_.get(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    FailErrno("create shared memory");
  }
  base_ = Map(file_, bytes);
}

SharedRegion::~SharedRegion() { munmap(base_, LogOffset(kLogMemoryCount)); }

}  // namespace shaderlog::agent
