#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/net/dial.h"
#include "proto/channel.h"
#include "proto/messages.h"
#include "viewer-cli/client/endpoint.h"
#include "viewer-cli/render/progress.h"

namespace shaderlog::cli {

// A daemon holds the socket, but doesn't even greet a new connection, or a server is out of reach.
class Unresponsive : public Error {
 public:
  explicit Unresponsive(const std::string& socket);
  explicit Unresponsive(const Unreachable& cause) : Error(cause.what()) {}
};

// The daemon hung up with a request unanswered.
class DaemonGone : public Error {
 public:
  DaemonGone() : Error("the daemon went away before it had answered") {}
};

// A viewer's connection to the daemon. The daemon's errors are thrown, and its notices about a request go to
// stderr.
class Client {
 public:
  // None if nothing listens at a socket. Throws Unresponsive, or the daemon's refusal.
  static std::optional<Client> Connect(const Endpoint& endpoint);

  uint64_t store() const { return store_; }

  void Send(const Request& request);
  // None at the deadline, or once the descriptor `wake` is readable.
  std::optional<Reply> Receive(Clock::time_point deadline, int wake = -1);
  // None at the request's End. Waits for as long as the daemon takes, provided that it shows signs of life.
  std::optional<Reply> Next();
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

  // The same, for a request that has exactly one.
  template <typename Wanted>
  Wanted AskOne(const Request& request) {
    std::vector<Wanted> answers = Ask<Wanted>(request);
    if (answers.size() != 1) Fail("the daemon gave {} answers in place of one", answers.size());
    return std::move(answers.front());
  }

 private:
  Client(std::string socket, UniqueFd connection)
      : socket_(std::move(socket)), channel_(std::move(connection)) {}
  explicit Client(Dialled server) : channel_(std::move(server.channel)), store_(server.store) {}

  static std::optional<Client> ConnectLocally(const std::string& socket);
  void Greet();
  void CheckDaemonLives() const;

  std::string socket_;  // Empty for a server.
  Channel channel_;
  uint64_t store_ = 0;
  std::optional<Progress> progress_;  // While a query or a listing is being answered.
};

}  // namespace shaderlog::cli
