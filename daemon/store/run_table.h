// The present state of every run. Its lock is only ever held briefly, so readers can't slow the writer.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

#include "daemon/store/store_folder.h"
#include "daemon/store/stored_run.h"
#include "lib/base/file.h"

namespace shaderlog::daemon {

// The store at one moment. No record up to `marks.position` is still to come.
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

class RunTable {
 public:
  // Rings its doorbell at every change, for as long as it lives.
  class Watch {
   public:
    explicit Watch(const RunTable& table);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    const Doorbell& doorbell() const { return doorbell_; }

   private:
    const RunTable& table_;
    Doorbell doorbell_;
  };

  explicit RunTable(const Marks& marks) : totals_{marks} {}

  // Lists only the runs that changed after the snapshot whose `change` is `since`.
  Snapshot Read(uint64_t since = 0) const;
  Totals totals() const;
  // Both return null if there is none.
  RunPointer Find(RunId id) const;
  RunPointer FindByUuid(std::string_view uuid) const;

  // Adds or replaces a run, and works out how many of its records are evicted.
  RunPointer Publish(StoredRun run);
  void Erase(RunId id);

 private:
  RunPointer Extract(RunId id);

  mutable std::mutex mutex_;
  std::map<RunId, RunPointer> by_id_;
  std::map<uint64_t, RunPointer> by_change_;
  uint64_t change_ = 0;
  Totals totals_;
  mutable std::list<const Doorbell*> doorbells_;
};

}  // namespace shaderlog::daemon
