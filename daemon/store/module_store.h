#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "daemon/store/limits.h"
#include "daemon/store/module_codec.h"
#include "daemon/store/store_folder.h"
#include "daemon/store/update.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// The store's SPIR-V modules: one file for each hash, for as long as some run refers to it. The runs'
// own files say which they refer to, so nothing here needs recovery or a place in the catalog. Thread-safe.
class ModuleStore {
 public:
  // Finds the files. Call Follow with every run before RemoveUnused.
  ModuleStore(const StoreFolder& folder, const StoreLimits& limits);

  // These return nothing if the module isn't stored. Read throws if its file is damaged or can't be read,
  // whereas ReadIfIntact returns nothing then too.
  std::optional<CheckedModule> Read(uint64_t hash) const;
  std::optional<PackedModule> ReadIfIntact(uint64_t hash) const;
  // Whether it has a file, which may be damaged.
  bool Has(uint64_t hash) const EXCLUDES(mutex_);
  uint64_t disk_bytes() const { return disk_bytes_; }

  // Does the costly part of Add, for which the store's write lock isn't needed.
  PreparedModule Prepare(const CheckedModule& module) const;
  // Returns about how much adding these would take.
  uint64_t BytesToAdd(std::span<const PreparedModule> modules) const;
  // Writes a module that some run refers to, unless it is there already. If modules have used up their share
  // of the store, those whose latest run is the oldest make way, but none of a running run. Throws if that
  // isn't enough, or if the disk refuses.
  void Add(const PreparedModule& module) EXCLUDES(mutex_);

  // Replaces what the run refers to. `hashes` may be null.
  void Refer(RunId run, const ModuleHashes& hashes, bool is_running) EXCLUDES(mutex_);
  // The same with what the run needs as it is now. One that has ended and is all evicted needs nothing.
  void Follow(const StoredRun& stored);
  // Removes the modules to which no run refers any more, and any that are over the share. It holds up other
  // calls for only one file at a time.
  void RemoveUnused() EXCLUDES(mutex_);

 private:
  struct Slot {
    uint64_t disk_bytes = 0;  // 0 if it has no file.
    uint32_t runs = 0;        // How many refer to it...
    uint32_t running = 0;     // ...and how many of those are running.
    RunId latest{};
  };

  struct Referrer {
    ModuleHashes hashes;
    bool is_running = false;
  };

  std::optional<std::string> ReadFileOf(uint64_t hash) const;
  void EvictDownTo(uint64_t bytes) REQUIRES(mutex_);
  void RemoveFile(uint64_t hash, Slot& slot) REQUIRES(mutex_);

  const StoreFolder& folder_;
  const uint64_t share_;
  std::atomic<uint64_t> disk_bytes_ = 0;

  mutable Mutex mutex_;  // It is taken after the store's write lock.
  std::unordered_map<uint64_t, Slot> slots_ GUARDED_BY(mutex_);
  std::unordered_map<RunId, Referrer> referrers_ GUARDED_BY(mutex_);
  std::vector<uint64_t> maybe_unused_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::daemon
