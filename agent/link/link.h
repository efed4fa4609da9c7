#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <unordered_set>

#include "agent/link/countdown.h"
#include "agent/link/module_queue.h"
#include "agent/link/outbox.h"
#include "agent/link/shared_region.h"
#include "agent/link/socket_watcher.h"
#include "agent/link/wire.h"
#include "lib/base/mutex.h"
#include "lib/config/agent_options.h"

namespace shaderlog::agent {

// Delivers one run's messages to the daemon, once each and in order, across reconnections. Thread-safe.
//
// Messages are safe from the program's death as soon as they are accepted, but reach the socket only after
// Flush, which spares the program's threads a system call. Nothing here waits on a daemon that has shown no
// progress for kTimeout, not counting the time for which the program was stopped.
//
// It also tells `shaderlog run` that the run began, what it doesn't capture, and why it can't reach the
// daemon. In a forked child it delivers nothing.
class Link {
 public:
  static constexpr std::chrono::milliseconds kTimeout{1500};

  // What the link's thread calls.
  struct Owner {
    std::function<Definitions()> definitions;  // All that has been passed to Define, for new connections.
    std::function<void(FilterChange)> change_filter;  // For `shaderlog set`. Throws to decline.
  };

  // Waits for the daemon's welcome. If there is no daemon it says so, and keeps trying in the background.
  Link(const AgentOptions& options, const RunIdentity& identity, const SharedRegion& shared, Owner owner);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // These never wait, and are never dropped, though newer counters replace those not yet sent.
  void Define(const DefinitionList& definitions);
  void Notify(const Notice& notice);
  void Report(const FilterChange& change);
  void ReportWorking(uint64_t request);
  void Report(const RunCounters& counters);

  // Sends the module of a shader that was passed to Define, unless it was sent before or the run withholds
  // modules. It never waits. If the module has to be left out, the run gets one notice for each cause.
  void SendModule(uint64_t hash, std::span<const uint32_t> code);

  // These wait for room if the options say so, and are dropped if there is none.
  void SendCommands(std::span<const Command> commands);
  // Takes an EncodeBody of a batch, and returns whether it was accepted. Either way it first calls
  // `mark_taken`, with the number of the message by which the daemon will have accounted for it.
  bool SendRecords(std::string_view body, const std::function<void(uint64_t)>& mark_taken);

  void Flush();
  // Ends the run, and waits for the daemon to commit all of it. Later messages are ignored.
  void Close(RunState state, const RunCounters& counters);

 private:
  class Connection;

  // While the daemon owes an answer, the threads that wait for it wake at least this often.
  static constexpr std::chrono::milliseconds kTickInterval{500};

  void Enqueue(std::string body);
  void MoveBacklog() REQUIRES(mutex_);
  void Append(std::string_view body, bool has_records = false) REQUIRES(mutex_);
  // How full the outbox may get with a kind of message. Modules don't count against its share.
  size_t LimitFor(size_t share) const REQUIRES(mutex_);
  // It releases the lock while it copies.
  void QueueModule(uint64_t hash, std::string_view code) REQUIRES(mutex_);
  void SayModulesAreLeftOut(std::string_view why) REQUIRES(mutex_);
  bool HasRoom(std::string_view body, size_t share) const REQUIRES(mutex_);
  bool WaitForRoom(std::string_view body, size_t share) REQUIRES(mutex_);
  // Waits for the next change of state. Returns false instead if the daemon has timed out.
  bool WaitForDaemon() REQUIRES(mutex_);
  void NoteProgress() REQUIRES(mutex_) { timeout_ = {kTimeout, kTickInterval}; }
  void ReportDisconnected(std::string reason) REQUIRES(mutex_);

  // On the link's thread.
  void KeepConnected();
  void TryToConnect();
  void Answer(const DaemonReply& reply);
  void Accept(const DaemonReply& reply);

  const std::string socket_path_;
  const std::string run_uuid_;
  const std::string hello_;
  const OnFull on_full_;
  const bool sends_modules_;
  const SharedRegion& shared_;
  const Owner owner_;
  const std::shared_ptr<Event> has_work_ = std::make_shared<Event>();  // For the link's thread.
  bool has_lost_memory_file_ = false;                                  // The same.

  Mutex mutex_;
  CondVar changed_;
  std::optional<PrivateFd> socket_ GUARDED_BY(mutex_);  // Only the link's thread sets it.
  Outbox outbox_ GUARDED_BY(mutex_);
  // Messages that can't be dropped wait here while the outbox is full. The counters follow them.
  std::deque<std::string> backlog_ GUARDED_BY(mutex_);
  std::optional<std::string> latest_counters_ GUARDED_BY(mutex_);
  ModuleQueue modules_ GUARDED_BY(mutex_);  // They too follow the backlog, which may define their shaders.
  std::unordered_set<uint64_t> module_hashes_ GUARDED_BY(mutex_);
  std::unordered_set<std::string> module_notices_ GUARDED_BY(mutex_);
  uint64_t attempts_ GUARDED_BY(mutex_) = 0;    // Connections that were tried and have failed or ended.
  bool has_daemon_ GUARDED_BY(mutex_) = false;  // One was reached, and hasn't refused us.
  bool welcomed_ GUARDED_BY(mutex_) = false;
  Countdown timeout_ GUARDED_BY(mutex_){kTimeout, kTickInterval};  // Since the daemon's last progress.
  std::string disconnected_reason_ GUARDED_BY(mutex_);  // The last one reported, if it still holds.
  bool closed_ GUARDED_BY(mutex_) = false;
  bool stopping_ GUARDED_BY(mutex_) = false;

  std::thread thread_;
};

}  // namespace shaderlog::agent
