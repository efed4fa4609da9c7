// Keeps runs on disk. Any thread may call any method; writers take turns, and readers never wait for them.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "daemon/store/catalog.h"
#include "daemon/store/limits.h"
#include "daemon/store/retention.h"
#include "daemon/store/run_table.h"
#include "daemon/store/store_folder.h"
#include "daemon/store/update.h"

namespace shaderlog::daemon {

class Store {
 public:
  // Recovers what the folder holds. The folder must outlive the store.
  Store(const StoreFolder& folder, const StoreLimits& limits);

  // The run with that uuid, which is new unless the store knows it.
  RunPointer OpenRun(const RunIdentity& identity, const ProcessId& process);
  // The same for a run that another daemon relays. Throws if the disk refuses a new one.
  RunPointer OpenRelayedRun(const RunIdentity& identity);
  // Afterwards the update survives the daemon's death. If the disk refuses it, its records are counted as
  // lost instead, and the rest is saved as soon as it can be. A relay can send its update again, so that
  // one throws instead, as it does unless its sequence is the next.
  RunPointer Commit(RunId id, const Update& update);
  // Ends an imported run. All but its id and identity become those of `outcome`, which has ended.
  RunPointer EndAs(RunId id, const Run& outcome);
  // Throws, and deletes nothing, if one of them is still running on this machine.
  void Delete(std::span<const RunPointer> runs);
  // Applies the limits, and retries what the disk refused. Call it now and then.
  void Maintain();

  std::shared_ptr<const Definitions> DefinitionsOf(const StoredRun& stored) const;
  const RunTable& runs() const { return runs_; }
  const Catalog& catalog() const { return catalog_; }
  const StoreFolder& folder() const { return folder_; }
  const StoreLimits& limits() const { return limits_; }
  uint64_t disk_bytes() const { return retention_.disk_bytes(); }

 private:
  RunPointer Open(Progress progress, const Update& first);
  RunPointer Write(StoredRun stored, const Update& update);

  const StoreFolder& folder_;
  const StoreLimits limits_;
  Catalog catalog_;
  RunTable runs_;
  Retention retention_;

  std::mutex write_mutex_;
  bool has_unsaved_ = true;  // Recovery may leave some.
};

}  // namespace shaderlog::daemon
