// What one commit adds to a run.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "daemon/store/module_codec.h"
#include "daemon/store/stored_run.h"
#include "lib/base/units.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// A batch with this many bytes of ids and values is worth a block of its own.
constexpr size_t kLargeBatchBytes = 32 * kKiB;

// A batch that is ready for a commit. Exactly one pointer is set.
struct PreparedBatch {
  std::shared_ptr<const Batch> small;  // It will share a block with its neighbours.
  std::shared_ptr<const EncodedBlock> large;
  uint32_t rows = 0;
  std::optional<uint64_t> last_dispatch;
};

// Checks, sorts and perhaps compresses a batch. This is the costly part of a commit, and any thread may do
// it. Throws if the batch is empty or contradicts the definitions.
PreparedBatch PrepareBatch(Batch batch, const Definitions& definitions);
// The same without sorting. It is for a block from another store, whose rows are already in their final
// order.
PreparedBatch PrepareInOrder(Batch batch, const Definitions& definitions);

// A module that is ready for a commit. ModuleStore::Prepare makes it.
struct PreparedModule {
  PackedModule packed;
  bool was_intact = false;  // The store had a good copy.
};

// The fields that only an update from a relay has.
struct Relayed {
  RelayMark mark;
  std::optional<uint64_t> lost_daemon;
  std::optional<std::vector<FilterChange>> filter_changes;  // All of them, if they changed.
};

struct Update {
  uint64_t sequence = 0;                           // The number of its last message, or 0.
  bool follows_gap = false;                        // Earlier messages never reached this store.
  std::shared_ptr<const Definitions> definitions;  // All of them, if they changed.
  std::vector<Command> commands;
  std::vector<PreparedBatch> batches;
  std::vector<PreparedModule> modules;
  std::vector<Notice> notices;
  std::vector<FilterChange> filter_changes;
  std::optional<RunCounters> counters;
  std::optional<RunState> ending;
  bool said_goodbye = false;
  std::optional<Relayed> relayed;
  WorkerPool* workers = nullptr;  // They help to write it, if it is large.

  uint64_t rows() const;
  uint64_t large_block_bytes() const;
};

// Adds the notice, unless the run already has it or has Run::kMaxNotices.
void AddNotice(Run& run, const Notice& notice);

// The notice for modules that a run goes without.
Notice ModulesLeftOut(std::string_view why);

// Applies all of an update but its records, commands and modules.
void ApplyUpdate(const Update& update, StoredRun& stored);

}  // namespace shaderlog::daemon
