#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "lib/base/mutex.h"

namespace shaderlog::agent {

// The layer's state for each of the program's objects of one kind. Thread-safe.
template <typename Handle, typename State>
class ObjectMap {
 public:
  // Remembers one look-up. Repeating it then takes no lock, as long as nothing is erased. For one thread at a
  // time.
  struct Cache {
    Handle handle{};
    State* state = nullptr;
    uint64_t erasures = 0;
  };

  void Insert(Handle handle, std::shared_ptr<State> state) {
    const MutexLock lock(mutex_);
    std::swap(states_[handle], state);
    if (state) ++erasures_;
  }

  // Call it before the driver frees the handle for reuse.
  std::shared_ptr<State> Erase(Handle handle) {
    const MutexLock lock(mutex_);
    auto node = states_.extract(handle);
    ++erasures_;
    return node ? std::move(node.mapped()) : nullptr;
  }

  // Null if the handle is unknown.
  std::shared_ptr<State> Find(Handle handle) const {
    const ReaderLock lock(mutex_);
    const auto found = states_.find(handle);
    return found == states_.end() ? nullptr : found->second;
  }

  // The result lives as long as the program's object.
  State* Find(Handle handle, Cache& cache) const {
    const uint64_t erasures = erasures_.load(std::memory_order_acquire);
    if (cache.handle != handle || cache.erasures != erasures || cache.state == nullptr) [[unlikely]]
      Refill(cache, handle, erasures);
    return cache.state;
  }

  std::vector<std::shared_ptr<State>> All() const {
    const ReaderLock lock(mutex_);
    std::vector<std::shared_ptr<State>> all;
    for (const auto& [handle, state] : states_) all.push_back(state);
    return all;
  }

 private:
  // Kept apart, so that the rest of Find is small enough to inline into every hook.
  [[gnu::noinline]] void Refill(Cache& cache, Handle handle, uint64_t erasures) const {
    cache = {handle, Find(handle).get(), erasures};
  }

  mutable SharedMutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<State>> states_ GUARDED_BY(mutex_);
  std::atomic<uint64_t> erasures_ = 0;
};

// The loader's dispatch table, to which every dispatchable handle points. An instance shares one with its
// physical devices, and a device shares one with its queues and command buffers.
using DispatchKey = const void*;

template <typename Dispatchable>
DispatchKey DispatchKeyOf(Dispatchable handle) {
  return *reinterpret_cast<const DispatchKey*>(handle);
}

}  // namespace shaderlog::agent
