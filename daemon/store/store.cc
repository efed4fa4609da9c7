#include "daemon/store/store.h"

#include "daemon/common/log.h"
#include "daemon/store/commit.h"
#include "daemon/store/recovery.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {

Store::Store(const StoreFolder& folder, const StoreLimits& limits)
    : folder_(folder),
      limits_(limits),
      catalog_(folder.CatalogPath()),
      runs_(folder.ReadMarks()),
      retention_(folder_, catalog_, runs_, limits_) {
  for (StoredRun& stored : Recover(folder_, catalog_)) runs_.Publish(std::move(stored));
  Maintain();
}

RunPointer Store::OpenRun(const RunIdentity& identity, const ProcessId& process) {
  return Open({.run = {.identity = identity}, .process = process}, {});
}

RunPointer Store::OpenRelayedRun(const RunIdentity& identity) {
  return Open({.run = {.identity = identity}}, {.relayed = Relayed{}});
}

RunPointer Store::Open(Progress progress, const Update& first) {
  const MutexLock lock(write_mutex_);
  if (RunPointer known = runs_.FindByUuid(progress.run.identity.uuid)) return known;
  progress.run.id = RunId{runs_.totals().marks.run + 1};
  StoredRun stored{std::move(progress)};
  stored.definitions = std::make_shared<Definitions>();
  retention_.MakeRoom(0);
  return Write(std::move(stored), first);
}

RunPointer Store::Commit(RunId id, const Update& update) {
  uint64_t bytes = 0;
  for (const PreparedBatch& batch : update.batches) bytes += batch.large ? batch.large->bytes.size() : 0;
  const MutexLock lock(write_mutex_);
  retention_.MakeRoom(bytes);
  const RunPointer stored = runs_.Find(id);
  if (!stored || !stored->running())
    Fail("run {} has ended, and takes nothing more", static_cast<uint64_t>(id));
  if (update.relayed && update.sequence != stored->sequence + 1)
    Fail("another connection has taken over run {}", static_cast<uint64_t>(id));
  RunPointer written = Write(*stored, update);
  retention_.MakeRoom(0);  // What the small entries and the catalog take is known only now.
  return written;
}

RunPointer Store::EndAs(RunId id, const Run& outcome) {
  const MutexLock lock(write_mutex_);
  const RunPointer current = runs_.Find(id);
  SHADERLOG_ASSERT(current && outcome.state != RunState::kRunning);
  StoredRun stored = *current;
  RunIdentity identity = std::move(stored.run.identity);
  stored.run = outcome;
  stored.run.id = id;
  stored.run.identity = std::move(identity);
  return Write(std::move(stored), {.ending = outcome.state});
}

void Store::Delete(std::span<const RunPointer> runs) {
  for (const RunPointer& stored : runs) {
    if (stored->running() && !stored->relayed) {
      Fail("run {} is still running, as pid {}; it can be deleted once it ends",
           static_cast<uint64_t>(stored->run.id), stored->run.identity.pid);
    }
  }
  const MutexLock lock(write_mutex_);
  for (const RunPointer& stored : runs) {
    if (const RunPointer current = runs_.Find(stored->run.id)) retention_.Delete(*current);
  }
}

void Store::Maintain() {
  const MutexLock lock(write_mutex_);
  retention_.Sweep();
  if (!has_unsaved_) return;
  has_unsaved_ = false;
  for (const RunPointer& stored : runs_.Read().runs) {
    if (stored->unsaved) Write(*stored, {});
  }
}

std::shared_ptr<const Definitions> Store::DefinitionsOf(const StoredRun& stored) const {
  if (stored.definitions) return stored.definitions;
  return std::make_shared<Definitions>(catalog_.LoadDefinitions(stored.run.id));
}

RunPointer Store::Write(StoredRun stored, const Update& update) {
  const std::shared_ptr<const Definitions> known = DefinitionsOf(stored);
  stored.definitions = known;
  ApplyUpdate(update, stored);
  const auto id = static_cast<uint64_t>(stored.run.id);
  const Marks marks = runs_.totals().marks;
  SHADERLOG_ASSERT(stored.last_position <= marks.position);  // Otherwise a position would be given twice.
  try {
    folder_.WriteMarks({std::max(marks.run, id), marks.position + update.rows()});
    stored = WriteCommit({folder_, catalog_, limits_}, stored, *known, update, marks.position);
    if (!stored.running()) stored.definitions.reset();
  } catch (const Error& error) {
    if (update.relayed) throw;
    if (!stored.unsaved) LogError("dropping records of run {} for now: {}", id, error.what());
    stored.run.lost_daemon += update.rows();
    stored.unsaved = true;
    has_unsaved_ = true;
  }
  return runs_.Publish(std::move(stored));
}

}  // namespace shaderlog::daemon
