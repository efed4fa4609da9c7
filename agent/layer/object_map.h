#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

namespace shaderlog::agent {

// The layer's state for each of the program's objects of one kind. Thread-safe.
template <typename Handle, typename State>
class ObjectMap {
 public:
  // Remembers one look-up, which then costs no lock for as long as nothing is erased. For one thread at a
  // time.
  struct Cache {
    Handle handle{};
    State* state = nullptr;
    uint64_t erasures = 0;
  };

  void Insert(Handle handle, std::shared_ptr<State> state) {
    const std::lock_guard lock(mutex_);
    std::swap(states_[handle], state);
    if (state) ++erasures_;
  }

  // Call it before the driver frees the handle for reuse.
  std::shared_ptr<State> Erase(Handle handle) {
    const std::lock_guard lock(mutex_);
    auto node = states_.extract(handle);
    ++erasures_;
    return node ? std::move(node.mapped()) : nullptr;
  }

  // Null if the handle is unknown.
  std::shared_ptr<State> Find(Handle handle) const {
    const std::shared_lock lock(mutex_);
    const auto found = states_.find(handle);
    return found == states_.end() ? nullptr : found->second;
  }

  // The result lives as long as the program's object.
  State* Find(Handle handle, Cache& cache) const {
    const uint64_t erasures = erasures_.load(std::memory_order_acquire);
    if (cache.handle != handle || cache.erasures != erasures || cache.state == nullptr) {
      cache = {handle, Find(handle).get(), erasures};
    }
    return cache.state;
  }

  std::vector<std::shared_ptr<State>> All() const {
    const std::shared_lock lock(mutex_);
    std::vector<std::shared_ptr<State>> all;
    for (const auto& [handle, state] : states_) all.push_back(state);
    return all;
  }

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<State>> states_;
  std::atomic<uint64_t> erasures_ = 0;
};

// What an instance shares with its physical devices, and a device with its queues and command buffers: the
// loader's dispatch table, to which each of their handles leads.
using DispatchKey = const void*;

template <typename Dispatchable>
DispatchKey DispatchKeyOf(Dispatchable handle) {
  return *reinterpret_cast<const DispatchKey*>(handle);
}

}  // namespace shaderlog::agent
