#pragma once

#include <optional>
#include <string>

#include "lib/client/client.h"

namespace shaderlog::client {

// A tail that survives restarts of the daemon. When the connection breaks, it reconnects and resumes with no
// gap and no repeated record, and gives the listener a notice of each step. It never launches a daemon. After
// a reconnection, the daemon sends the runs and their definitions again.
//
// The listener must outlive the subscription. Not thread-safe.
class Subscription {
 public:
  // If `client` is empty, the subscription starts by waiting for a daemon.
  Subscription(Endpoint endpoint, TailRequest request, std::optional<Client> client, Listener& listener);

  // The store that the latest reply came from. If it changes, so does the meaning of run ids.
  uint64_t store() const { return store_.value_or(0); }

  // Returns the next reply. Returns nothing at the deadline, or once the descriptor `wake` is readable.
  std::optional<Reply> Receive(Clock::time_point deadline, int wake);

  // Asks the daemon to skip its backlog. A Count reply marks the gap and gives its size, unless the
  // connection breaks first. is_skipping() is true until then.
  void Skip();
  bool is_skipping() const { return skipping_; }
  // Whether the daemon sends the backlog's errors and last few records ahead of that Count. An old one
  // doesn't.
  bool keeps_errors() const { return keeps_errors_; }

  // Asks the daemon to end the tail after the records that are committed by now. Read the rest with Next.
  void Finish();
  // Like Client::Next. It doesn't reconnect, and throws DaemonGone instead.
  std::optional<Reply> Next();

 private:
  void Subscribe();
  void Reconnect();
  void Track(const Reply& reply);

  Endpoint endpoint_;
  TailRequest request_;  // Its `after` is the last position that was received.
  std::optional<Client> client_;
  Listener& listener_;
  std::optional<uint64_t> store_;
  bool skipping_ = false;
  bool keeps_errors_ = false;
};

}  // namespace shaderlog::client
