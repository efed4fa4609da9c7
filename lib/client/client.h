#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/client/endpoints.h"
#include "lib/client/listener.h"
#include "lib/net/dial.h"
#include "proto/channel.h"
#include "proto/messages.h"

namespace shaderlog::client {

// Thrown when a daemon holds the socket but doesn't greet a new connection, or when a server is out of reach.
class Unresponsive : public Error {
 public:
  explicit Unresponsive(const std::string& socket);
  explicit Unresponsive(const Unreachable& cause) : Error(cause.what()) {}
};

// Thrown when the daemon hangs up before it has answered a request.
class DaemonGone : public Error {
 public:
  DaemonGone() : Error("the daemon went away before it had answered") {}
};

// A viewer's connection to a daemon, local or remote. It carries one request at a time: call Send, and then
// Next until that returns nothing.
//
// An error from the daemon is thrown. Its notices, and the progress of slow requests, go to the listener,
// which must outlive the client. Not thread-safe.
class Client {
 public:
  // How long a request must take before the listener hears of its progress.
  static constexpr std::chrono::seconds kProgressDelay{1};

  // Returns nothing if no daemon listens at a local socket. Throws Unresponsive if one doesn't answer, and an
  // Error if it refuses the connection.
  static std::optional<Client> Connect(const Endpoint& endpoint, Listener& listener);

  // Identifies the daemon's store. Run ids and positions have meaning only within one store.
  uint64_t store() const { return store_; }
  // Whether the daemon has sent a notice, as it does for records that are evicted or damaged.
  bool has_had_notices() const { return has_had_notices_; }
  Listener& listener() const { return *listener_; }

  bool Understands(const Request& request) const;
  // Throws if the daemon is too old to understand the request. Send calls it too.
  void CheckUnderstood(const Request& request) const;
  void Send(const Request& request);
  // Returns the next reply, which may be the End. Returns nothing at the deadline, or once the descriptor
  // `wake` is readable. Throws DaemonGone if the connection breaks.
  std::optional<Reply> Receive(Clock::time_point deadline, int wake = -1);
  // Returns the next reply, or nothing at the request's End. It waits for as long as the daemon takes, but
  // throws Unresponsive if the daemon stops greeting new connections.
  std::optional<Reply> Next();
  // Discards replies until the daemon closes the connection, as it does after a StopRequest.
  void AwaitHangUp();
  bool DaemonHungUp() const { return channel_.PeerHungUp(); }

  // Sends a request, and returns its replies of one type.
  template <typename Wanted>
  std::vector<Wanted> Ask(const Request& request) {
    Send(request);
    std::vector<Wanted> answers;
    while (std::optional<Reply> reply = Next()) {
      if (Wanted* answer = std::get_if<Wanted>(&*reply)) answers.push_back(std::move(*answer));
    }
    return answers;
  }

  // Like Ask, for a request that has exactly one such reply.
  template <typename Wanted>
  Wanted AskOne(const Request& request) {
    std::vector<Wanted> answers = Ask<Wanted>(request);
    if (answers.size() != 1) Fail("the daemon gave {} answers in place of one", answers.size());
    return std::move(answers.front());
  }

 private:
  // The state of a request whose progress is reported.
  struct Progress {
    Clock::time_point start;
    Clock::time_point next_report;
    uint64_t records = 0;
  };

  Client(std::string socket, UniqueFd connection, Listener& listener)
      : socket_(std::move(socket)), channel_(std::move(connection)), listener_(&listener) {}
  Client(Dialled server, Listener& listener)
      : channel_(std::move(server.channel)),
        listener_(&listener),
        store_(server.store),
        revision_(server.revision) {}

  static std::optional<Client> ConnectLocally(const std::string& socket, Listener& listener);
  void Greet();
  void AdvanceProgress(uint64_t new_records);
  void CheckDaemonLives() const;

  std::string socket_;  // Empty for a server.
  Channel channel_;
  Listener* listener_;
  uint64_t store_ = 0;
  uint32_t revision_ = 0;
  bool has_had_notices_ = false;
  std::optional<Progress> progress_;
  std::set<std::string> heard_;  // The notices of such requests, of which one command may make several.
};

}  // namespace shaderlog::client
