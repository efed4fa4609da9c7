#include "agent/link/shared_region.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "agent/link/resource_limits.h"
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
  void* room = MAP_FAILED;
  if (bytes + kAlignment <= MemoryAllowance(0).bytes)
    room = mmap(nullptr, bytes + kAlignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) {
    const auto start = reinterpret_cast<uintptr_t>(room);
    const size_t before = RoundUp(start, kAlignment) - start;
    place = static_cast<char*>(room) + before;
    munmap(room, before);
    munmap(place + bytes, kAlignment - before);
  }
  const int flags = MAP_SHARED | (place != nullptr ? MAP_FIXED : 0);
  void* base = mmap(place, bytes, PROT_NONE, flags, file.get(), 0);
  if (base == MAP_FAILED && errno == EAGAIN)
    Fail("the program locks all its memory, and 'ulimit -l' leaves no room for {} more", FormatSize(bytes));
  if (base == MAP_FAILED) FailErrno("map shared memory");
  // After mlockall(), the mapping would count against `ulimit -l`, and all its pages would be brought in.
  munlock(base, bytes);
  // In a core file, it would take up what `ulimit -c` allows for the program's own memory.
  madvise(base, bytes, MADV_DONTDUMP);
  if (mprotect(base, bytes, PROT_READ | PROT_WRITE) != 0) FailErrno("map shared memory");
  return static_cast<char*>(base);
}

UniqueFd CreateSealed(uint64_t bytes) {
  UniqueFd file(memfd_create("shaderlog", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    FailErrno("create shared memory");
  }
  return file;
}

}  // namespace

SharedRegion::SharedRegion(size_t log_bytes, size_t outbox_bytes)
    : log_bytes_(RoundUp(log_bytes, kLogAlignment)),
      outbox_bytes_(outbox_bytes),
      file_(CreateSealed(LogOffset(kLogMemoryCount))),
      base_(Map(file_.get(), LogOffset(kLogMemoryCount))) {
  header().outbox_bytes = outbox_bytes;
}

SharedRegion::~SharedRegion() { munmap(base_, LogOffset(kLogMemoryCount)); }

uint64_t SharedRegion::BytesFor(size_t log_bytes, size_t outbox_bytes) {
  return kOutboxOffset + outbox_bytes + kLogMemoryCount * RoundUp(log_bytes, kLogAlignment);
}

LivenessLock::LivenessLock(const SharedRegion& shared) : mutex_(shared.header().liveness) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  is_held_ = pthread_mutex_init(&mutex_, &kind) == 0 && pthread_mutex_lock(&mutex_) == 0;
  pthread_mutexattr_destroy(&kind);
}

LivenessLock::~LivenessLock() {
  if (is_held_) pthread_mutex_unlock(&mutex_);
}

}  // namespace shaderlog::agent
