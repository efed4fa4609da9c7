#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "daemon/store/store_folder.h"
#include "daemon/store/stored_run.h"
#include "lib/base/file.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// The store at one moment. Every record with a position up to `marks.position` was committed by then.
struct Snapshot {
  Marks marks;
  uint64_t change = 0;
  std::vector<RunPointer> runs;  // Oldest first.
};

struct Totals {
  Marks marks;
  uint64_t runs = 0;
  uint64_t disk_bytes = 0;
};

// The present state of every run. Thread-safe. Its lock is only held briefly, so readers can't slow the
// writer.
class RunTable {
 public:
  // For as long as a subscription lives, its doorbell rings whenever a run is published.
  class Subscription {
   public:
    explicit Subscription(const RunTable& table);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

    const Doorbell& doorbell() const { return doorbell_; }

   private:
    const RunTable& table_;
    Doorbell doorbell_;
  };

  RunTable() = default;
  explicit RunTable(const Marks& marks) : totals_{marks} {}

  // Lists only the runs that changed after the snapshot whose `change` is `since`. By default it lists them
  // all.
  Snapshot Read(uint64_t since = 0) const EXCLUDES(mutex_);
  // The next five take no time for the runs that they leave out.
  // Lists the runs that are running.
  Snapshot ReadRunning() const EXCLUDES(mutex_);
  // Lists the runs that are running, or have a record beyond `position`, or changed after `since`.
  Snapshot ReadRecent(uint64_t position, uint64_t since) const EXCLUDES(mutex_);
  // Returns the ended runs whose last record has one of these positions.
  std::vector<RunPointer> FindEndedAt(Interval positions) const EXCLUDES(mutex_);
  // Returns the runs with these ids, oldest first.
  std::vector<RunPointer> FindAll(std::span<const Interval> ids) const EXCLUDES(mutex_);
  // Returns the newest run with one of these ids, or null.
  RunPointer FindLatest(Interval ids = {}) const EXCLUDES(mutex_);
  Totals totals() const EXCLUDES(mutex_);
  // These return null if there is no such run.
  RunPointer Find(RunId id) const EXCLUDES(mutex_);
  RunPointer FindByUuid(std::string_view uuid) const EXCLUDES(mutex_);

  // Adds or replaces a run, works out how many of its records are evicted, and wakes the subscribers.
  RunPointer Publish(StoredRun run) EXCLUDES(mutex_);
  // Removes the run, and returns it. Returns null if there is none.
  RunPointer Erase(RunId id) EXCLUDES(mutex_);

 private:
  RunPointer Extract(RunId id) REQUIRES(mutex_);

  mutable Mutex mutex_;
  std::map<RunId, RunPointer> by_id_ GUARDED_BY(mutex_);
  std::map<uint64_t, RunPointer> by_change_ GUARDED_BY(mutex_);
  // Each run is in one of these two. The ended ones go by their last position.
  std::map<RunId, RunPointer> running_ GUARDED_BY(mutex_);
  std::map<std::pair<uint64_t, RunId>, RunPointer> ended_ GUARDED_BY(mutex_);
  uint64_t change_ GUARDED_BY(mutex_) = 0;
  Totals totals_ GUARDED_BY(mutex_);
  mutable std::list<const Doorbell*> doorbells_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::daemon
