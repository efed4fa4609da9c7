#include "daemon/store/module_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <tuple>

#include "lib/record/limits.h"

namespace shaderlog::daemon {

ModuleStore::ModuleStore(const StoreFolder& folder, const StoreLimits& limits)
    : folder_(folder), share_(limits.module_bytes()) {
  if (!folder.is_read_only()) unlink(folder.ModuleDraftPath().c_str());
  const MutexLock lock(mutex_);
  for (const auto& [hash, bytes] : folder.ListModules()) {
    disk_bytes_ += slots_[hash].disk_bytes = InDiskBlocks(std::max<uint64_t>(bytes, 1));
    maybe_unused_.push_back(hash);
  }
}

std::optional<std::string> ModuleStore::ReadFileOf(uint64_t hash) const try {
  if (!Has(hash)) return std::nullopt;
  return ReadFile(folder_.ModulePath(hash), 2 * kMaxModuleBytes);
} catch (const SystemError& error) {
  if (error.code() != ENOENT) throw;
  return std::nullopt;
}

std::optional<CheckedModule> ModuleStore::Read(uint64_t hash) const try {
  const std::optional<std::string> packed = ReadFileOf(hash);
  if (!packed) return std::nullopt;
  return CheckedModule::Unpack(hash, *packed);
} catch (const SystemError&) {
  throw;
} catch (const Error&) {
  Fail("it is damaged on disk; the next run that uses it stores it again");
}

std::optional<PackedModule> ModuleStore::ReadIfIntact(uint64_t hash) const try {
  std::optional<std::string> packed = ReadFileOf(hash);
  if (!packed) return std::nullopt;
  CheckedModule::Unpack(hash, *packed);
  return PackedModule{hash, std::move(*packed)};
} catch (const Error&) {
  return std::nullopt;
}

bool ModuleStore::Has(uint64_t hash) const {
  const MutexLock lock(mutex_);
  const auto slot = slots_.find(hash);
  return slot != slots_.end() && slot->second.disk_bytes != 0;
}

PreparedModule ModuleStore::Prepare(const CheckedModule& module) const {
  // The bytes are kept either way, since the file may go before the commit.
  std::optional<PackedModule> stored = ReadIfIntact(module.hash());
  return stored ? PreparedModule{std::move(*stored), true} : PreparedModule{module.Pack(), false};
}

uint64_t ModuleStore::BytesToAdd(std::span<const PreparedModule> modules) const {
  uint64_t bytes = 0;
  for (const PreparedModule& module : modules)
    bytes += module.was_intact ? 0 : InDiskBlocks(module.packed.bytes.size());
  return std::min(bytes, share_ - std::min(share_, disk_bytes()));
}

void ModuleStore::Add(const PreparedModule& module) {
  const auto& [hash, packed] = module.packed;
  const MutexLock lock(mutex_);
  Slot& slot = slots_.at(hash);
  if (slot.disk_bytes != 0 && module.was_intact) return;
  if (slot.disk_bytes != 0) RemoveFile(hash, slot);

  const uint64_t bytes = InDiskBlocks(packed.size());
  // Evicting a little more than is needed means that the modules are seldom sorted.
  if (disk_bytes_ + bytes > share_) EvictDownTo(share_ - std::min(share_, bytes + share_ / 16));
  if (disk_bytes_ + bytes > share_) {
    Fail("those of running programs fill their {}, a quarter of shaderlogd's --max-size", FormatSize(share_));
  }
  folder_.RequireWritable();
  folder_.MakeModuleFolder();
  const std::string draft = folder_.ModuleDraftPath();
  try {
    WriteAt(OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC), 0, packed);
    if (rename(draft.c_str(), folder_.ModulePath(hash).c_str()) != 0) FailErrno("rename", draft);
  } catch (const SystemError&) {
    unlink(draft.c_str());
    throw;
  }
  disk_bytes_ += slot.disk_bytes = bytes;
}

void ModuleStore::Refer(RunId run, const ModuleHashes& hashes, bool is_running) {
  const MutexLock lock(mutex_);
  Referrer& referrer = referrers_[run];
  if (hashes && referrer.hashes == hashes && referrer.is_running == is_running) return;
  const Referrer earlier = std::exchange(referrer, {hashes, is_running});
  if (!hashes) referrers_.erase(run);
  for (const uint64_t hash : HashesIn(hashes)) {
    Slot& slot = slots_[hash];
    ++slot.runs;
    slot.running += is_running ? 1 : 0;
    slot.latest = std::max(slot.latest, run);
  }
  for (const uint64_t hash : HashesIn(earlier.hashes)) {
    Slot& slot = slots_.at(hash);
    slot.running -= earlier.is_running ? 1 : 0;
    if (--slot.runs == 0) maybe_unused_.push_back(hash);
  }
}

void ModuleStore::Follow(const StoredRun& stored) {
  const bool is_gone = !stored.running() && stored.segments.empty();
  Refer(stored.run.id, is_gone ? nullptr : stored.modules, stored.running());
}

void ModuleStore::RemoveUnused() {
  if (folder_.is_read_only()) return;
  while (true) {
    const MutexLock lock(mutex_);
    if (maybe_unused_.empty()) return EvictDownTo(share_);  // The cap may be lower than it was.
    const auto slot = slots_.find(maybe_unused_.back());
    maybe_unused_.pop_back();
    if (slot == slots_.end() || slot->second.runs != 0) continue;
    if (slot->second.disk_bytes != 0) RemoveFile(slot->first, slot->second);
    slots_.erase(slot);
  }
}

void ModuleStore::EvictDownTo(uint64_t bytes) {
  if (disk_bytes_ <= bytes) return;
  // Running runs can be over the share only if the cap was lowered under them. They then go last.
  const bool spares_running = bytes < share_;
  std::vector<std::tuple<bool, RunId, uint64_t>> candidates;
  for (const auto& [hash, slot] : slots_) {
    if (slot.disk_bytes != 0 && (slot.running == 0 || !spares_running))
      candidates.emplace_back(slot.running != 0, slot.latest, hash);
  }
  std::ranges::sort(candidates);
  for (const auto& [is_running, latest, hash] : candidates) {
    if (disk_bytes_ <= bytes) return;
    RemoveFile(hash, slots_.at(hash));
  }
}

void ModuleStore::RemoveFile(uint64_t hash, Slot& slot) {
  unlink(folder_.ModulePath(hash).c_str());
  disk_bytes_ -= std::exchange(slot.disk_bytes, 0);
}

}  // namespace shaderlog::daemon
