#pragma once

#include <map>
#include <optional>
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
  struct PostedChange {
    FilterChange change;
    bool is_repeat = false;  // This claim has had it before.
  };

  // What has come of a change of filter, on the connection that its run's agent has now.
  struct ChangeStatus {
    Clock::time_point posted = Clock::now();  // Most recently.
    bool awaits_answer = false;               // To a repeat.
    Clock::time_point last_heard;             // When the agent last said that it is working on it.
    std::optional<std::string> why_declined;
  };

  // The right to write to the run with one uuid, for as long as this object lives.
  class Claim {
   public:
    // Waits for the run's last writer to let go. If there is a `connection`, this dismisses that writer's.
    Claim(RunClaims& claims, std::string uuid, Connection* connection);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // The memory that the run's agent shares, if any. What is left here passes to the run's next claim.
    UniqueFd& memory() { return memory_; }

    // Returns the changes that viewers have posted for the run's agent since the last call.
    std::vector<PostedChange> TakeFilterChanges();
    // It rings while there are changes to take.
    const Doorbell& doorbell() const { return doorbell_; }
    // Says why the agent won't do what a request asks.
    void Decline(uint64_t request, std::string reason);
    void NoteWorking(uint64_t request);

   private:
    RunClaims& claims_;
    const std::string uuid_;
    const Doorbell doorbell_;
    UniqueFd memory_;
  };

  // Hands a change of filter to the session that has the run, and returns nothing if none has. Call it until
  // the change is done, and then Forget. Each new session then gets the change, and gets it again now and
  // then, which asks a slow agent for a sign of life.
  std::optional<ChangeStatus> Post(const std::string& uuid, const FilterChange& change) EXCLUDES(mutex_);
  void Forget(const std::string& uuid, uint64_t request) EXCLUDES(mutex_);

  // Ends each running run that has neither a session nor a live agent, and salvages the memory that it left.
  // It leaves relayed runs alone, since only their sender can know that.
  void EndOrphans(Store& store) EXCLUDES(ending_mutex_, mutex_);

 private:
  struct Holder {
    Connection* connection;
    const Doorbell& doorbell;
    std::vector<PostedChange> changes;
    std::map<uint64_t, ChangeStatus> statuses;  // By request.
  };

  // A run whose agent has no connection, and may yet come back.
  struct Absence {
    UniqueFd memory;
    Clock::time_point since = Clock::now();
  };

  static bool IsGone(const Absence& agent, const ProcessId& process);
  // Ends the orphans that left no memory, and returns the others.
  std::vector<RunPointer> EndOrphansWithoutMemory(Store& store) EXCLUDES(mutex_);

  Mutex ending_mutex_
      ACQUIRED_BEFORE(mutex_);  // Makes EndOrphans wait for a salvage that another call began.
  Mutex mutex_;                 // It is taken before the store's locks.
  CondVar released_;
  std::map<std::string, Holder> holders_ GUARDED_BY(mutex_);    // By uuid.
  std::map<std::string, Absence> absences_ GUARDED_BY(mutex_);  // The same.
};

}  // namespace shaderlog::daemon
