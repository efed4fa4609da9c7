#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "daemon/store/catalog.h"
#include "daemon/store/limits.h"
#include "daemon/store/module_store.h"
#include "daemon/store/retention.h"
#include "daemon/store/run_table.h"
#include "daemon/store/store_folder.h"
#include "daemon/store/update.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// The store's files were removed or replaced while it was open. It takes no more writes.
class StoreReplaced : public Error {
 public:
  explicit StoreReplaced(const std::string& folder)
      : Error(fmt::format("the store in {} was removed or replaced while in use; try again", folder)) {}
};

// Keeps runs on disk. Thread-safe: the methods that write take turns, and the const ones don't wait for that
// turn, unless they find that the catalog must be rebuilt. To read a run's records, take the run from runs()
// and give it to a RunReader.
class Store {
 public:
  // Recovers what the folder holds. The folder must outlive the store.
  Store(const StoreFolder& folder, const StoreLimits& limits);

  // Once this is false, writes throw StoreReplaced, and the folder must be opened again.
  bool IsCurrent() const { return !has_lost_files_ && folder_.IsCurrent(); }

  // Returns the run with the identity's uuid, and creates it if the store has none. Throws if the store is
  // read-only.
  RunPointer OpenRun(const RunIdentity& identity, const ProcessId& process) EXCLUDES(write_mutex_);
  // The same for a run that another daemon relays. Throws if the disk refuses a new one.
  RunPointer OpenRelayedRun(const RunIdentity& identity) EXCLUDES(write_mutex_);

  // Applies the update, and returns the run as it then is. Once this returns, the update survives the
  // daemon's death. Throws if the run has ended.
  //
  // If the disk refuses the update, its records are counted as lost, and the rest is saved as soon as it can
  // be. An update from a relay throws instead, since the relay can send it again. It also throws unless its
  // sequence number is the next. A module that can't be stored is left out, with a notice.
  RunPointer Commit(RunId id, const Update& update) EXCLUDES(write_mutex_);
  // Ends an imported run. It keeps its id and identity, and takes the rest from `outcome`, which must have
  // ended.
  RunPointer EndAs(RunId id, const Run& outcome) EXCLUDES(write_mutex_);
  // Notes the signal that ended a run. Returns null if the run has since been deleted.
  RunPointer NoteSignal(const StoredRun& ended, uint32_t signal) EXCLUDES(write_mutex_);
  // Throws, and deletes nothing, if one of the runs is still running on this machine.
  void Delete(std::span<const RunPointer> runs) EXCLUDES(write_mutex_);
  // Applies the limits, and retries what the disk refused. Call it now and then.
  void Maintain() EXCLUDES(write_mutex_);

  std::shared_ptr<const Definitions> DefinitionsOf(const StoredRun& stored) const EXCLUDES(write_mutex_);
  // Searches the run's segments, but not its journal.
  std::vector<BlockRef> FindBlocks(RunId run, const BlockSearch& search) const EXCLUDES(write_mutex_);
  const RunTable& runs() const { return runs_; }
  const ModuleStore& modules() const { return modules_; }
  const StoreFolder& folder() const { return folder_; }
  const StoreLimits& limits() const { return limits_; }
  uint64_t disk_bytes() const { return DiskBytes(runs_, catalog_, emptied_, modules_); }

 private:
  RunPointer Open(Progress progress, const Update& first) EXCLUDES(write_mutex_);
  RunPointer Write(StoredRun stored, const Update& update) REQUIRES(write_mutex_);
  void AddModules(StoredRun& stored, std::span<const PreparedModule> modules) REQUIRES(write_mutex_);
  void Save(StoredRun& stored, const Definitions& known, const Update& update) REQUIRES(write_mutex_);
  RunPointer Publish(StoredRun stored) const;
  void RequireCurrent() const;
  template <typename Read>
  auto ReadCatalog(const Read& read) const EXCLUDES(write_mutex_);
  void RepairCatalog() const REQUIRES(write_mutex_);

  const StoreFolder& folder_;
  const StoreLimits limits_;
  // These three have locks of their own. They are mutable because a reader that finds damage repairs it.
  mutable Catalog catalog_;
  mutable RunTable runs_;
  mutable ModuleStore modules_;
  EmptiedRuns emptied_;
  std::atomic<bool> has_lost_files_ = false;

  // It is held for every change to the run table, and to the files of the runs in it. It is taken before the
  // catalog's locks and the run table's.
  mutable Mutex write_mutex_;
  Retention retention_ GUARDED_BY(write_mutex_);
  // Whether some run may be unsaved. Recovery can leave one so.
  mutable bool has_unsaved_ GUARDED_BY(write_mutex_) = true;
};

}  // namespace shaderlog::daemon
