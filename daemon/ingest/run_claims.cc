#include "daemon/ingest/run_claims.h"

#include "daemon/ingest/salvage.h"
#include "lib/base/assert.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

// How long an agent has to reconnect where nothing else can show that it lives. It tries twice a second.
constexpr std::chrono::seconds kReconnectTimeout{5};
constexpr std::chrono::milliseconds kRepeatInterval{500};

bool IsAlive(const ProcessId& process) {
  return process.start_ticks != 0 && IdentifyProcess(process.pid).start_ticks == process.start_ticks;
}

}  // namespace

ProcessId IdentifyProcess(uint32_t pid) {
  // These are counted from the last ')', which ends the program's name. See proc(5).
  constexpr size_t kStateField = 1;
  constexpr size_t kThreadsField = 18;
  constexpr size_t kStartField = 20;
  try {
    const std::string status = ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB);
    const auto fields = Split(std::string_view{status}.substr(status.rfind(')') + 1), ' ');
    if (fields.size() <= kStartField) return {pid};
    // The state is that of the first thread, which the others may outlive.
    if (fields[kStateField] == "Z" && ParseNumber(fields[kThreadsField]) <= 1) return {pid};
    return {pid, ParseNumber(fields[kStartField])};
  } catch (const Error&) {
    return {pid};
  }
}

RunClaims::Claim::Claim(RunClaims& claims, std::string uuid, Connection* connection)
    : claims_(claims), uuid_(std::move(uuid)) {
  const MutexLock lock(claims.mutex_);
  while (claims.holders_.contains(uuid_)) {
    Connection* const last = claims.holders_.at(uuid_).connection;
    if (connection != nullptr && last != nullptr) last->Dismiss();
    claims.released_.Wait(claims.mutex_);
  }
  claims.holders_.emplace(uuid_, Holder{connection, doorbell_});
  if (auto absence = claims.absences_.extract(uuid_)) memory_ = std::move(absence.mapped().memory);
}

RunClaims::Claim::~Claim() {
  const MutexLock lock(claims_.mutex_);
  const auto holder = claims_.holders_.find(uuid_);
  SHADERLOG_ASSERT(holder != claims_.holders_.end() && &holder->second.doorbell == &doorbell_);
  claims_.holders_.erase(holder);
  if (memory_) claims_.absences_[uuid_].memory = std::move(memory_);
  claims_.released_.NotifyAll();
}

std::vector<RunClaims::PostedChange> RunClaims::Claim::TakeFilterChanges() {
  const MutexLock lock(claims_.mutex_);
  std::vector<PostedChange>& changes = claims_.holders_.at(uuid_).changes;
  if (!changes.empty()) doorbell_.Clear();
  return std::exchange(changes, {});
}

void RunClaims::Claim::Decline(uint64_t request, std::string reason) {
  const MutexLock lock(claims_.mutex_);
  auto& statuses = claims_.holders_.at(uuid_).statuses;
  if (const auto found = statuses.find(request); found != statuses.end())
    found->second.why_declined = std::move(reason);
}

void RunClaims::Claim::NoteWorking(uint64_t request) {
  const MutexLock lock(claims_.mutex_);
  auto& statuses = claims_.holders_.at(uuid_).statuses;
  if (const auto found = statuses.find(request); found != statuses.end()) {
    found->second.awaits_answer = false;
    found->second.last_heard = Clock::now();
  }
}

std::optional<RunClaims::ChangeStatus> RunClaims::Post(const std::string& uuid, const FilterChange& change) {
  const MutexLock lock(mutex_);
  const auto holder = holders_.find(uuid);
  if (holder == holders_.end()) return std::nullopt;
  const auto [found, is_new] = holder->second.statuses.try_emplace(change.request);
  ChangeStatus& status = found->second;
  const bool is_due =
      !status.awaits_answer && !status.why_declined && Clock::now() >= status.posted + kRepeatInterval;
  if (is_new || is_due) {
    status.posted = Clock::now();
    status.awaits_answer = !is_new;
    holder->second.changes.push_back({change, !is_new});
    holder->second.doorbell.Ring();
  }
  return status;
}

void RunClaims::Forget(const std::string& uuid, uint64_t request) {
  const MutexLock lock(mutex_);
  if (const auto holder = holders_.find(uuid); holder != holders_.end())
    holder->second.statuses.erase(request);
}

bool RunClaims::IsGone(const Absence& agent, const ProcessId& process) {
  const bool is_visible = process.pid != 0;  // It has no number outside this pid namespace and those within.
  if (process.start_ticks != 0 && !IsAlive(process)) return true;
  if (agent.memory) return !IsInUse(agent.memory, process.pid);
  return is_visible ? process.start_ticks == 0 : Clock::now() >= agent.since + kReconnectTimeout;
}

std::vector<RunPointer> RunClaims::EndOrphansWithoutMemory(Store& store) {
  const MutexLock lock(mutex_);
  std::vector<RunPointer> others;
  for (const RunPointer& stored : store.runs().ReadRunning().runs) {
    const std::string& uuid = stored->run.identity.uuid;
    if (stored->relayed || holders_.contains(uuid)) continue;
    const Absence& absence = absences_[uuid];
    if (!IsGone(absence, stored->process)) continue;
    if (absence.memory) {
      others.push_back(stored);
    } else {
      store.Commit(stored->run.id, {.ending = RunState::kCrashed});
    }
  }
  std::erase_if(absences_, [&](const auto& entry) {
    const RunPointer stored = store.runs().FindByUuid(entry.first);
    return !stored || !stored->running();
  });
  return others;
}

void RunClaims::EndOrphans(Store& store) {
  const MutexLock lock(ending_mutex_);
  for (const RunPointer& stored : EndOrphansWithoutMemory(store)) {
    Claim claim(*this, stored->run.identity.uuid, nullptr);
    WorkerPool workers(0);
    Salvage(store, workers, stored->run.id, std::exchange(claim.memory(), {}));
  }
}

}  // namespace shaderlog::daemon
