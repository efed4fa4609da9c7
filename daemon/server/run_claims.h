// Sees to it that each run has one writer at most, and that a run whose writer is gone for good ends.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>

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

   private:
    RunClaims& claims_;
    std::string uuid_;
  };

  // Marks as crashed each running run that has neither a connection nor a process any more.
  void EndOrphans(Store& store);

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::map<std::string, Connection*> holders_;
};

}  // namespace shaderlog::daemon
