#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "agent/link/process_safety.h"
#include "lib/ipc/shared_memory.h"

namespace shaderlog::agent {

// The agent's mapping of lib/ipc/shared_memory.h. Pages cost nothing until they are touched.
class SharedRegion {
 public:
  // Each log memory gets at least `log_bytes`. The whole must be within the FileAllowance.
  explicit SharedRegion(size_t log_bytes, size_t outbox_bytes = kOutboxBytes);
  SharedRegion(const SharedRegion&) = delete;
  SharedRegion& operator=(const SharedRegion&) = delete;
  ~SharedRegion();

  // The size of such a region.
  static uint64_t BytesFor(size_t log_bytes, size_t outbox_bytes);

  // Empty if the program has closed it. The mapping lasts.
  const UniqueFd& file() const { return file_.get(); }
  SharedHeader& header() const { return *reinterpret_cast<SharedHeader*>(base_); }
  HeldCells& held() const { return *reinterpret_cast<HeldCells*>(base_ + kHeldOffset); }
  std::span<char> outbox() const { return {base_ + kOutboxOffset, outbox_bytes_}; }
  // Aligned and sized so that any driver can import it.
  std::span<char> log(size_t index) const { return {base_ + LogOffset(index), log_bytes_}; }
  uint64_t LogOffset(size_t index) const { return kOutboxOffset + outbox_bytes_ + index * log_bytes_; }

 private:
  size_t log_bytes_;
  size_t outbox_bytes_;
  PrivateFd file_;
  char* base_;
};

// Shows the daemon that the agent lives, whatever becomes of its socket. One thread must make and destroy it.
class LivenessLock {
 public:
  explicit LivenessLock(const SharedRegion& shared);
  LivenessLock(const LivenessLock&) = delete;
  LivenessLock& operator=(const LivenessLock&) = delete;
  ~LivenessLock();

 private:
  pthread_mutex_t& mutex_;
  bool is_held_ = false;  // Emulators may lack robust mutexes.
};

}  // namespace shaderlog::agent
