#include "daemon/store/store.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "daemon/common/log.h"
#include "daemon/store/commit.h"
#include "daemon/store/recovery.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

// It names no file, so that a run gets one notice for each cause.
std::string DescribeWriteError(const StoreFolder& folder, const Error& error) {
  const auto* failed_call = dynamic_cast<const SystemError*>(&error);
  if (failed_call == nullptr) return error.what();
  const int code = failed_call->code();
  return fmt::format(
      "can't write to the store in {}: {}{}", folder.path(), std::generic_category().message(code),
      code == ENOSPC || code == EDQUOT ? "; free some disk space or lower shaderlogd's --max-size" : "");
}

}  // namespace

Store::Store(const StoreFolder& folder, const StoreLimits& limits)
    : folder_(folder),
      limits_(limits),
      catalog_(folder.CatalogPath()),
      runs_(folder.ReadMarks()),
      modules_(folder_, limits_),
      emptied_(folder.EmptiedRunsPath()),
      retention_(folder_, catalog_, emptied_, modules_, runs_, limits_) {
  for (StoredRun& stored : Recover(folder_, catalog_, emptied_)) Publish(std::move(stored));
  modules_.RemoveUnused();  // First, so that no segment is evicted for their sake.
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
  RequireCurrent();
  folder_.RequireWritable();
  if (RunPointer known = runs_.FindByUuid(progress.run.identity.uuid)) return known;
  progress.run.id = RunId{runs_.totals().marks.run + 1};
  StoredRun stored{std::move(progress)};
  stored.definitions = std::make_shared<Definitions>();
  retention_.MakeRoom(0);
  return Write(std::move(stored), first);
}

RunPointer Store::Commit(RunId id, const Update& update) {
  const uint64_t bytes = modules_.BytesToAdd(update.modules) + update.large_block_bytes();
  const MutexLock lock(write_mutex_);
  RequireCurrent();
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
  RequireCurrent();
  const RunPointer current = runs_.Find(id);
  SHADERLOG_ASSERT(current && outcome.state != RunState::kRunning);
  StoredRun stored = *current;
  RunIdentity identity = std::move(stored.run.identity);
  stored.run = outcome;
  stored.run.id = id;
  stored.run.identity = std::move(identity);
  return Write(std::move(stored), {.ending = outcome.state});
}

RunPointer Store::NoteSignal(const StoredRun& ended, uint32_t signal) {
  SHADERLOG_ASSERT(!ended.running());
  std::shared_ptr<const Definitions> definitions = DefinitionsOf(ended);
  const MutexLock lock(write_mutex_);
  RequireCurrent();
  RunPointer current = runs_.Find(ended.run.id);
  if (!current || current->segments.empty()) return current;  // A run that is wholly evicted stays so.
  StoredRun stored = *current;
  stored.run.signal = signal;
  stored.definitions = std::move(definitions);
  return Write(std::move(stored), {.ending = ended.run.state});
}

void Store::Delete(std::span<const RunPointer> runs) {
  for (const RunPointer& stored : runs) {
    if (stored->running() && !stored->relayed) {
      Fail("run {} is still running, as pid {}; it can be deleted once it ends",
           static_cast<uint64_t>(stored->run.id), stored->run.identity.pid);
    }
  }
  std::vector<RunPointer> forgotten;
  {
    const MutexLock lock(write_mutex_);
    RequireCurrent();
    if (const auto refusal = folder_.FindRefusal()) throw SystemError(*refusal);
    forgotten = retention_.Forget(runs);
  }
  RemoveForgotten(folder_, catalog_, modules_, forgotten);
  const MutexLock lock(write_mutex_);
  RepairCatalog();  // A catalog that couldn't be written still lists the runs.
}

void Store::Maintain() {
  std::vector<RunPointer> forgotten;
  {
    const MutexLock lock(write_mutex_);
    if (folder_.is_read_only() || !IsCurrent()) return;
    RepairCatalog();
    if (std::exchange(has_unsaved_, false)) {
      for (const RunPointer& listed : runs_.Read().runs) {
        if (listed->unsaved) Write(*runs_.Find(listed->run.id), {});
      }
    }
    forgotten = retention_.Sweep();
  }
  RemoveForgotten(folder_, catalog_, modules_, forgotten);
}

template <typename Read>
auto Store::ReadCatalog(const Read& read) const {
  try {
    return read();
  } catch (const DatabaseDamaged&) {
    const MutexLock lock(write_mutex_);
    RepairCatalog();
  }
  return read();
}

std::shared_ptr<const Definitions> Store::DefinitionsOf(const StoredRun& stored) const {
  if (stored.definitions) return stored.definitions;
  return std::make_shared<Definitions>(ReadCatalog([&] { return catalog_.LoadDefinitions(stored.run.id); }));
}

std::vector<BlockRef> Store::FindBlocks(RunId run, const BlockSearch& search) const {
  return ReadCatalog([&] { return catalog_.FindBlocks(run, search); });
}

void Store::RepairCatalog() const {
  if (!catalog_.is_damaged()) return;
  RequireCurrent();
  has_unsaved_ = true;
  catalog_.Rebuild([&] {
    for (const RunPointer& stored : runs_.Read().runs) {
      if (std::optional<StoredRun> damaged = Reindex(folder_, catalog_, *stored))
        Publish(std::move(*damaged));
    }
  });
}

void Store::RequireCurrent() const {
  if (!IsCurrent()) throw StoreReplaced(folder_.path());
}

RunPointer Store::Write(StoredRun stored, const Update& update) {
  SHADERLOG_ASSERT(stored.definitions != nullptr);
  const std::shared_ptr<const Definitions> known = stored.definitions;
  ApplyUpdate(update, stored);
  AddModules(stored, update.modules);
  try {
    Save(stored, *known, update);
    if (!stored.running()) stored.definitions.reset();
  } catch (const Error& error) {
    const auto* failed_call = dynamic_cast<const SystemError*>(&error);
    if (failed_call != nullptr && failed_call->code() == ENOENT) has_lost_files_ = true;
    RequireCurrent();
    if (update.relayed) throw;
    if (update.rows() != 0) AddNotice(stored.run, {"store", DescribeWriteError(folder_, error)});
    if (!stored.unsaved && !folder_.is_read_only())
      LogError("dropping records of run {} for now: {}", static_cast<uint64_t>(stored.run.id), error.what());
    stored.run.lost_daemon += update.rows();
    stored.unsaved = true;
    has_unsaved_ = true;
  }
  return Publish(std::move(stored));
}

// The files come ahead of the commit that acknowledges them. If that never comes, they count as unused.
void Store::AddModules(StoredRun& stored, std::span<const PreparedModule> modules) {
  if (modules.empty()) return;
  modules_.Refer(stored.run.id, stored.modules, /*is_running=*/true);
  const size_t notices = stored.run.notices.size();
  for (const PreparedModule& module : modules) {
    try {
      if (!std::ranges::binary_search(HashesIn(stored.modules), module.packed.hash))
        Fail("the run refers to none with their hash");
      modules_.Add(module);
    } catch (const Error& error) {
      AddNotice(stored.run, ModulesLeftOut(DescribeWriteError(folder_, error)));
    }
  }
  stored.unsaved |= stored.run.notices.size() != notices;  // The commit then writes the notices too.
}

RunPointer Store::Publish(StoredRun stored) const {
  modules_.Follow(stored);
  return runs_.Publish(std::move(stored));
}

void Store::Save(StoredRun& stored, const Definitions& known, const Update& update) {
  folder_.RequireWritable();
  const Marks marks = runs_.totals().marks;
  SHADERLOG_ASSERT(stored.last_position <= marks.position);  // Otherwise a position would be given twice.
  folder_.WriteMarks(
      {std::max(marks.run, static_cast<uint64_t>(stored.run.id)), marks.position + update.rows()});
  const CommitTarget target{folder_, catalog_, limits_};
  try {
    stored = WriteCommit(target, stored, known, update, marks.position);
  } catch (const DatabaseDamaged&) {
    RepairCatalog();
    // The repair may have found that this run has lost some of its segments too.
    if (const RunPointer repaired = runs_.Find(stored.run.id); repaired && repaired->unsaved) {
      stored.segments = repaired->segments;
      stored.journal = repaired->journal;
      for (const Notice& notice : repaired->run.notices) AddNotice(stored.run, notice);
      stored.unsaved = true;
    }
    stored = WriteCommit(target, stored, known, update, marks.position);
  }
}

}  // namespace shaderlog::daemon
