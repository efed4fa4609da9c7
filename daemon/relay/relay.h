#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <thread>

#include "daemon/relay/deliveries.h"
#include "lib/base/mutex.h"
#include "proto/channel.h"

namespace shaderlog::daemon {

class Uplink;

// Sends one server the runs that are meant for it, from a thread of its own. It reads them from the store, so
// a server that is slow or gone never holds up an agent. A run that the server refuses, or that can't be
// read, is set aside and tried again now and then, so it never holds up other runs. Thread-safe.
class Relay {
 public:
  // The state of the connection to the server.
  struct Link {
    RelayState state = RelayState::kIdle;
    std::string problem;  // Why it is down, if it is.
    uint64_t receipts = 0;
  };

  Relay(const Store& store, Deliveries& deliveries, std::string address);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // Connects now, even with nothing to send, unless the relay is already connected by the present route.
  // The runs that are set aside are tried now too.
  void Retry() EXCLUDES(mutex_);
  Link link() const EXCLUDES(mutex_);
  // Returns why the run last failed, or an empty string if it hasn't, or has made progress since.
  std::string FailureOf(RunId run) const EXCLUDES(mutex_);

 private:
  // These run on the relay's thread.
  void KeepSending() EXCLUDES(mutex_);
  // Returns false when it is time to stop.
  bool AwaitWork() EXCLUDES(mutex_);
  // Waits for that long, unless the relay is told to retry or to stop.
  void Pause(Clock::duration duration) EXCLUDES(mutex_);
  void ConnectAndSend() EXCLUDES(mutex_);
  void SendUntilDone(Uplink& uplink, const Route& route) EXCLUDES(mutex_);
  // Marks the link as connected. Returns false instead if the relay is stopping or has a newer route.
  bool ConfirmConnected(const Route& route) EXCLUDES(mutex_);
  // Adds to `owed_` the runs for this server that have changed in the store, and one of those that are set
  // aside, if it is time for that.
  void UpdateOwed();
  // When UpdateOwed will next take back a run that is set aside.
  Clock::time_point NextRetry() const { return set_aside_.empty() ? Channel::kNever : retry_at_; }
  void Forget(RunId run) EXCLUDES(mutex_);
  void NoteProgress(RunId run) EXCLUDES(mutex_);
  void SetAside(RunId run, const std::string& reason) EXCLUDES(mutex_);
  void Report(RelayState state, const std::string& problem = {}) EXCLUDES(mutex_);

  const Store& store_;
  Deliveries& deliveries_;
  const std::string address_;
  const RunTable::Subscription subscription_;  // Retry rings its doorbell too.
  const Doorbell stop_;

  // Only the relay's thread uses these.
  std::set<RunId> owed_, set_aside_;  // No run is in both.
  RunId last_retried_{};              // The runs that are set aside take turns.
  Clock::time_point retry_at_;
  uint64_t change_ = 0;  // That of the last snapshot of the store.
  std::string logged_problem_;
  std::set<RunId> logged_runs_;  // Only the first failure of each run is logged.

  mutable Mutex mutex_;  // It is taken before the deliveries' lock.
  CondVar interrupted_;
  Link link_ GUARDED_BY(mutex_);
  std::map<RunId, std::string> failures_ GUARDED_BY(mutex_);
  int socket_ GUARDED_BY(mutex_) = -1;  // Set while connected, so that the destructor can end a blocked send.
  bool must_retry_ GUARDED_BY(mutex_) = false;
  bool stopping_ GUARDED_BY(mutex_) = false;

  std::thread thread_;
};

}  // namespace shaderlog::daemon
