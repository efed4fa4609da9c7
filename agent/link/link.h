#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "agent/link/outbox.h"
#include "agent/link/shared_region.h"
#include "agent/link/wire.h"
#include "lib/config/agent_options.h"

namespace shaderlog::agent {

// Delivers one run's messages to the daemon, once each and in order, across reconnections. Thread-safe.
//
// Messages are safe from the program's death as soon as they are accepted, but reach the socket only after
// Flush, which spares the program's threads a system call. Nothing here waits on a daemon that has shown no
// progress for kTimeout.
class Link {
 public:
  static constexpr std::chrono::milliseconds kTimeout{1500};

  // What the link's thread calls.
  struct Owner {
    std::function<Definitions()> definitions;  // All that has been passed to Define, for new connections.
    std::function<void(FilterChange)> steer;   // With a request from `shaderlog set`.
  };

  // Waits for the daemon's welcome. If there is no daemon it says so, and keeps trying in the background.
  Link(const AgentOptions& options, const RunIdentity& identity, const SharedRegion& shared, Owner owner);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // These never wait, and are never dropped, though a counters may give way to the next.
  void Define(const DefinitionList& definitions);
  void Notify(const Notice& notice);
  void Report(const FilterChange& change);
  void Report(const RunCounters& counters);

  // These wait for room if the options say so, and are dropped if there is none.
  void SendCommands(std::span<const Command> commands);
  // Takes an EncodeBody of a batch, and returns whether it was accepted. Either way it first calls
  // `mark_taken`, with the number of the message by which the daemon will have accounted for it.
  bool SendRecords(std::string_view body, const std::function<void(uint64_t)>& mark_taken);

  void Flush() { doorbell_.Ring(); }
  // Ends the run, and waits for the daemon to commit all of it. Later messages are ignored.
  void Close(RunState state, const RunCounters& counters);

 private:
  class Connection;

  void Enqueue(std::string body);
  void MoveBacklog();
  void Append(std::string_view body);
  bool WaitForRoom(std::unique_lock<std::mutex>& lock, std::string_view body, size_t limit);
  bool WaitPatiently(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done);

  // On the link's thread.
  void KeepConnected();
  void TryToConnect();
  void Accept(const DaemonReply& reply);

  const std::string socket_path_;
  const std::string hello_;
  const OnFull on_full_;
  const SharedRegion& shared_;
  const Owner owner_;
  Doorbell doorbell_;

  std::mutex mutex_;
  std::condition_variable changed_;
  Outbox outbox_;
  std::deque<std::string> backlog_;  // What can't be dropped, while the outbox has no room for it...
  std::optional<std::string> latest_counters_;  // ...and the counters that follows.
  uint64_t attempts_ = 0;                       // Connections that were tried and have failed or ended.
  bool has_daemon_ = false;  // One was reached, and hasn't refused us: it is worth waiting for.
  bool welcomed_ = false;
  Clock::time_point last_progress_ = Clock::now();
  bool closed_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace shaderlog::agent
