#include "daemon/ingest/run_claims.h"

#include "lib/base/assert.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

bool IsAlive(const ProcessId& process) {
  return process.start_ticks != 0 && IdentifyProcess(process.pid).start_ticks == process.start_ticks;
}

}  // namespace

ProcessId IdentifyProcess(uint32_t pid) {
  // These are counted from the last ')', which ends the program's name. See proc(5).
  constexpr size_t kStateField = 1;
  constexpr size_t kStartField = 20;
  try {
    const std::string status = ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB);
    const auto fields = Split(std::string_view{status}.substr(status.rfind(')') + 1), ' ');
    if (fields.size() <= kStartField || fields[kStateField] == "Z") return {pid};
    return {pid, ParseNumber(fields[kStartField])};
  } catch (const Error&) {
    return {pid};
  }
}

RunClaims::Claim::Claim(RunClaims& claims, std::string uuid, Connection& connection)
    : claims_(claims), uuid_(std::move(uuid)) {
  const MutexLock lock(claims.mutex_);
  while (claims.holders_.contains(uuid_)) {
    claims.holders_.at(uuid_).connection.Dismiss();
    claims.released_.Wait(claims.mutex_);
  }
  claims.holders_.emplace(uuid_, Holder{connection, doorbell_});
}

RunClaims::Claim::~Claim() {
  const MutexLock lock(claims_.mutex_);
  const auto holder = claims_.holders_.find(uuid_);
  SHADERLOG_ASSERT(holder != claims_.holders_.end() && &holder->second.doorbell == &doorbell_);
  claims_.holders_.erase(holder);
  claims_.released_.NotifyAll();
}

std::vector<FilterChange> RunClaims::Claim::TakeFilterChanges() {
  const MutexLock lock(claims_.mutex_);
  std::vector<FilterChange>& changes = claims_.holders_.at(uuid_).changes;
  if (!changes.empty()) doorbell_.Clear();
  return std::exchange(changes, {});
}

bool RunClaims::Post(const std::string& uuid, const FilterChange& change) {
  const MutexLock lock(mutex_);
  const auto holder = holders_.find(uuid);
  if (holder == holders_.end()) return false;
  holder->second.changes.push_back(change);
  holder->second.doorbell.Ring();
  return true;
}

void RunClaims::EndOrphans(Store& store) {
  const MutexLock lock(mutex_);
  for (const RunPointer& stored : store.runs().Read().runs) {
    if (stored->running() && !stored->relayed && !holders_.contains(stored->run.identity.uuid) &&
        !IsAlive(stored->process)) {
      store.Commit(stored->run.id, {.ending = RunState::kCrashed});
    }
  }
}

}  // namespace shaderlog::daemon
