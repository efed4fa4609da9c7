// Sees to it that each run has one writer at most, and that a run whose writer is gone for good ends.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/server/connections.h"
#include "daemon/store/store.h"

namespace shaderlog::daemon {

// Its start is 0 if there is no such process.
ProcessId IdentifyProcess(uint32_t pid);

class RunClaims {
 public:
  // The right to write to the run with one uuid.
  class Claim {
   public:
    // Dismisses any connection that has it, and waits for that one to finish.
    Claim(RunClaims& claims, std::string uuid, Connection& connection);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // What viewers have asked of the run's agent since the last call.
    std::vector<FilterChange> TakeMail();
    // Rings while there is some.
    const Doorbell& doorbell() const { return doorbell_; }

   private:
    friend class RunClaims;

    RunClaims& claims_;
    std::string uuid_;
    Connection& connection_;
    std::vector<FilterChange> mail_;
    Doorbell doorbell_;
  };

  // Hands a request to the connection that has the run. Returns false if none has.
  bool Post(const std::string& uuid, const FilterChange& request);

  // Marks as crashed each running run that has neither a connection nor a process any more. Only the daemon
  // that relays a run can know that of it.
  void EndOrphans(Store& store);

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::map<std::string, Claim*> holders_;
};

}  // namespace shaderlog::daemon
