#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/common/connection.h"
#include "daemon/store/store.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// The result's `start_ticks` is 0 if there is no such process.
ProcessId IdentifyProcess(uint32_t pid);

// Keeps track of which agent's session may write to each run, so that a run never has two writers. Viewers
// reach a run's agent through it. Thread-safe.
class RunClaims {
 public:
  // The right to write to the run with one uuid, for as long as this object lives.
  class Claim {
   public:
    // If another connection has the run, this dismisses it, and waits for its session to let go.
    Claim(RunClaims& claims, std::string uuid, Connection& connection);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Returns the changes that viewers have posted for the run's agent since the last call.
    std::vector<FilterChange> TakeFilterChanges();
    // It rings while there are changes to take.
    const Doorbell& doorbell() const { return doorbell_; }

   private:
    RunClaims& claims_;
    const std::string uuid_;
    const Doorbell doorbell_;
  };

  // Hands a change of filter to the session that has the run. Returns false if none has.
  bool Post(const std::string& uuid, const FilterChange& change) EXCLUDES(mutex_);

  // Marks as crashed each running run that has neither a session nor a live process. It leaves relayed runs
  // alone, since only their sender can know that.
  void EndOrphans(Store& store) EXCLUDES(mutex_);

 private:
  struct Holder {
    Connection& connection;
    const Doorbell& doorbell;
    std::vector<FilterChange> changes;
  };

  Mutex mutex_;  // It is taken before the store's locks.
  CondVar released_;
  std::map<std::string, Holder> holders_ GUARDED_BY(mutex_);  // By uuid.
};

}  // namespace shaderlog::daemon
