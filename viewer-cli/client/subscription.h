#pragma once

#include <optional>
#include <string>

#include "viewer-cli/client/client.h"

namespace shaderlog::cli {

// A tail that outlives daemons. It reconnects, without launching one, and resumes with no gap or repeat,
// saying so on stderr. After a reconnection, runs and definitions come again.
class Subscription {
 public:
  // Without a client, it starts out waiting for a daemon.
  Subscription(Endpoint endpoint, TailRequest request, std::optional<Client> client);

  // The store that the latest reply came from. If it changes, so does the meaning of run ids.
  uint64_t store() const { return store_.value_or(0); }

  // None at the deadline, or once the descriptor `wake` is readable.
  std::optional<Reply> Receive(Clock::time_point deadline, int wake);

  // Asks to pass over the backlog. A Count marks the place, unless the connection breaks first.
  void Skip();
  bool is_skipping() const { return skipping_; }

  // Asks for no more than is committed by now, which Next then returns.
  void Finish();
  // As Client::Next. It no longer waits for a daemon that is gone, but throws.
  std::optional<Reply> Next();

 private:
  void Subscribe();
  void Reconnect();
  void Track(const Reply& reply);

  Endpoint endpoint_;
  TailRequest request_;  // Its `after` follows what has been received.
  std::optional<Client> client_;
  std::optional<uint64_t> store_;
  bool skipping_ = false;
};

}  // namespace shaderlog::cli
