#include "daemon/server/run_claims.h"

#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

bool IsAlive(const ProcessId& process) {
  return process.start_ticks != 0 && IdentifyProcess(process.pid).start_ticks == process.start_ticks;
}

}  // namespace

ProcessId IdentifyProcess(uint32_t pid) {
  // Counted from the last ')', which ends the program's name. See proc(5).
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
    : claims_(claims), uuid_(std::move(uuid)), connection_(connection) {
  std::unique_lock lock(claims_.mutex_);
  while (!claims_.holders_.try_emplace(uuid_, this).second) {
    claims_.holders_.at(uuid_)->connection_.Dismiss();
    claims_.released_.wait(lock);
  }
}

RunClaims::Claim::~Claim() {
  const std::lock_guard lock(claims_.mutex_);
  claims_.holders_.erase(uuid_);
  claims_.released_.notify_all();
}

std::vector<FilterChange> RunClaims::Claim::TakeMail() {
  const std::lock_guard lock(claims_.mutex_);
  if (!mail_.empty()) doorbell_.Clear();
  return std::exchange(mail_, {});
}

bool RunClaims::Post(const std::string& uuid, const FilterChange& request) {
  const std::lock_guard lock(mutex_);
  const auto holder = holders_.find(uuid);
  if (holder == holders_.end()) return false;
  holder->second->mail_.push_back(request);
  holder->second->doorbell_.Ring();
  return true;
}

void RunClaims::EndOrphans(Store& store) {
  const std::lock_guard lock(mutex_);
  for (const RunPointer& stored : store.runs().Read().runs) {
    if (stored->running() && !stored->relayed && !holders_.contains(stored->run.identity.uuid) &&
        !IsAlive(stored->process)) {
      store.Commit(stored->run.id, {.ending = RunState::kCrashed});
    }
  }
}

}  // namespace shaderlog::daemon
