#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "agent/layer/device/mapped_buffer.h"
#include "lib/base/mutex.h"
#include "lib/packet/packet.h"

namespace shaderlog::agent {

struct SlotRef {
  Slot* slot = nullptr;
  uint64_t address = 0;
};

// Memory that the host and shaders both reach.
struct DeviceWords {
  std::span<uint32_t> words;
  uint64_t address = 0;
};

// Owns the memory of a device's slots, and lends it to recordings a page at a time. Thread-safe.
class SlotPool {
 public:
  static constexpr size_t kMinPageBytes = 2048;

  explicit SlotPool(const Driver& driver);

  // Makes sure that the first pages exist, and throws if they can't.
  void Prepare();

 private:
  friend class SlotLease;
  struct Page {
    char* data;
    uint64_t address;
  };

  Page Take();
  void Give(std::span<const Page> pages);
  void Grow() REQUIRES(mutex_);

  const Driver& driver_;
  const size_t page_bytes_;
  Mutex mutex_;
  std::vector<std::unique_ptr<MappedBuffer>> buffers_ GUARDED_BY(mutex_);
  std::vector<Page> free_ GUARDED_BY(mutex_);
};

// The slots of one recording. They go back to the pool with it.
class SlotLease {
 public:
  explicit SlotLease(SlotPool& pool) : pool_(pool) {}
  SlotLease(const SlotLease&) = delete;
  SlotLease& operator=(const SlotLease&) = delete;
  ~SlotLease() { pool_.Give(pages_); }

  // A slot that is turned off, followed by a copy of `push_constants`. Throws if there is no memory for it.
  SlotRef Add(std::span<const uint32_t> push_constants);
  // Zeros, aligned as a slot is, for a table that a slot leads to. They must fit in a page.
  DeviceWords AddWords(size_t count);

 private:
  SlotPool& pool_;
  std::vector<SlotPool::Page> pages_;
  size_t used_ = 0;  // Of the last page.
};

}  // namespace shaderlog::agent
