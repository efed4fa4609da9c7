#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/base/file.h"
#include "lib/ipc/shared_memory.h"

namespace shaderlog::agent {

// The agent's mapping of lib/ipc/shared_memory.h. Pages cost nothing until they are touched.
class SharedRegion {
 public:
  // Each log memory gets at least `log_bytes`.
  explicit SharedRegion(size_t log_bytes);
  SharedRegion(const SharedRegion&) = delete;
  SharedRegion& operator=(const SharedRegion&) = delete;
  ~SharedRegion();

  const UniqueFd& file() const { return file_; }
  SharedHeader& header() const { return *reinterpret_cast<SharedHeader*>(base_); }
  std::span<char> outbox() const { return {base_ + kOutboxOffset, kOutboxBytes}; }
  // Aligned and sized so that any driver can import it.
  std::span<char> log(size_t index) const { return {base_ + LogOffset(index), log_bytes_}; }
  uint64_t LogOffset(size_t index) const { return kOutboxOffset + kOutboxBytes + index * log_bytes_; }

 private:
  size_t log_bytes_;
  UniqueFd file_;
  char* base_ = nullptr;
};

}  // namespace shaderlog::agent
