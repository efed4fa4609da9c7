#include "daemon/remote/run_quota.h"

#include "lib/base/text.h"

namespace shaderlog::daemon {

RunPointer RunQuota::Open(const std::string& token_digest, const RunIdentity& identity) {
  const MutexLock lock(mutex_);
  std::set<RunId>& runs = opened_[token_digest];
  if (runs.size() >= max_open_runs_) {
    std::erase_if(runs, [this](RunId run) {
      const RunPointer stored = store_.runs().Find(run);
      return !stored || !stored->running();
    });
  }
  if (runs.size() >= max_open_runs_ && !store_.runs().FindByUuid(identity.uuid)) {
    Fail(
        "the token is at its limit of {}; let one end, or on the server delete those whose sender is gone, "
        "or raise max-open-runs",
        Counted(max_open_runs_, "open run"));
  }
  RunPointer stored = store_.OpenRelayedRun(identity);
  runs.insert(stored->run.id);
  return stored;
}

}  // namespace shaderlog::daemon
