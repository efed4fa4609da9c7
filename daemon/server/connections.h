#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "daemon/common/connection.h"
#include "daemon/remote/tokens.h"
#include "daemon/server/listener.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// Owns the open connections, and runs each one's session on a thread of its own. Thread-safe.
//
// A session is blocking code, since its work is: it reads and writes the disk, and waits for a slow client.
// With its own thread, it holds up nobody else while it does.
class Connections {
 public:
  // The limit holds separately for this machine's clients, remote viewers and relays.
  static constexpr size_t kMaxConnections = 256;

  // Runs on the connection's thread. What it throws is sent to the client.
  using Handler = std::function<void(Connection&)>;

  Connections(Listener& listener, Handler handler) : handler_(std::move(handler)), listener_(listener) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() { Close(); }

  // Starts a session for each client that is waiting at the listener.
  void AcceptWaiting() EXCLUDES(mutex_);
  // Starts a session for a client on another machine, whose Hello has been checked.
  void Admit(Channel channel, Access access, const std::string& token_digest) EXCLUDES(mutex_);
  // Dismisses each client on another machine whose token no longer gives its access.
  void DismissRevoked(const Tokens& tokens) EXCLUDES(mutex_);
  // These two are the listener's own methods, made safe to call while sessions run.
  bool IsReachable() const EXCLUDES(mutex_);
  bool RestoreListener() EXCLUDES(mutex_);
  // Lets go of the listener. Clients that arrive from now on wait there.
  void StopAccepting() EXCLUDES(mutex_);
  // Stops accepting, dismisses every client that is still there, and waits for all sessions to end.
  void Close() EXCLUDES(mutex_);

  // A departed client is one that may be an agent and has hung up, but whose session is still storing what it
  // left. AwaitDeparted waits for the sessions of those that have hung up by now.
  bool HasDeparted() EXCLUDES(mutex_);
  void AwaitDeparted() EXCLUDES(mutex_);

  uint32_t Count(Role role) const EXCLUDES(mutex_);
  // When the last connection ended. It is in the future while a connection is open.
  Clock::time_point idle_since() const EXCLUDES(mutex_);

 private:
  struct Session {
    Session(Channel channel, std::optional<Access> access, std::string token_digest)
        : connection(std::move(channel), access, std::move(token_digest)) {}
    Connection connection;
    std::thread thread;
  };

  void StartWaiting() REQUIRES(mutex_);
  void Start(Channel channel, std::optional<Access> access, const std::string& token_digest = {})
      REQUIRES(mutex_);
  void Serve(uint64_t id, Connection& connection) EXCLUDES(mutex_);
  // Removes the calling thread's session. Returns the thread that ended before it, for the caller to join.
  std::thread Remove(uint64_t id) EXCLUDES(mutex_);
  std::vector<uint64_t> FindDeparted() REQUIRES(mutex_);

  const Handler handler_;

  mutable Mutex mutex_;
  CondVar ended_;
  Listener& listener_ GUARDED_BY(mutex_);
  bool is_accepting_ GUARDED_BY(mutex_) = true;
  std::map<uint64_t, Session> sessions_ GUARDED_BY(mutex_);
  uint64_t last_id_ GUARDED_BY(mutex_) = 0;
  std::thread finished_ GUARDED_BY(mutex_);  // The last thread to end. The next one to end joins it.
  Clock::time_point last_ended_ GUARDED_BY(mutex_) = Clock::now();
};

}  // namespace shaderlog::daemon
