// Sends one server the runs that are meant for it, from a thread of its own. The store is the spool, so a
// server that is slow or gone never holds up an agent.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "daemon/relay/deliveries.h"

namespace shaderlog::daemon {

class Uplink;

class Relay {
 public:
  struct Link {
    RelayState state = RelayState::kIdle;
    std::string problem;  // While it is down.
    uint64_t receipts = 0;
  };

  Relay(const Store& store, Deliveries& deliveries, std::string address);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  // Unless it is connected by the present route, connects now, even with nothing to send.
  void Retry();
  Link link() const;

 private:
  void KeepSending();
  // Returns false when it is time to stop.
  bool AwaitWork();
  void Attempt();
  void SendUntilDone(Uplink& uplink, const Route& route);
  bool ShouldGoOn(const Route& route);
  void NoteChanges();
  void Report(RelayState state, const std::string& problem = {});

  const Store& store_;
  Deliveries& deliveries_;
  const std::string address_;
  const RunTable::Watch watch_;  // Other threads ring it too.
  const Doorbell stop_;

  // The thread's own.
  std::set<RunId> owed_;
  uint64_t change_ = 0;
  std::string logged_problem_;

  mutable std::mutex mutex_;
  std::condition_variable hurried_;
  Link link_;
  int socket_ = -1;  // While it is connected.
  bool must_retry_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace shaderlog::daemon
