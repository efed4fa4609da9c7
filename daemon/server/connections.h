// Gives each connection a thread, and keeps track of them all.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "daemon/server/listener.h"
#include "proto/channel.h"

namespace shaderlog::daemon {

enum class Role { kUnknown, kAgent, kViewer, kStopper };

struct Connection {
  explicit Connection(UniqueFd socket) : channel(std::move(socket)) {}

  // Ends it from this side: its thread reads what has arrived, then gets Disconnected. Any thread may call
  // it.
  void Dismiss();

  Channel channel;
  std::atomic<Role> role = Role::kUnknown;
  std::atomic<bool> dismissed = false;
};

// Tells the peer why its request or its connection ends, if it is still there.
void SendError(Channel& channel, const std::exception& error);

// The peer speaks another version of the protocol.
class VersionMismatch : public Error {
 public:
  using Error::Error;
};

class Connections {
 public:
  static constexpr size_t kMaxConnections = 256;

  // Runs on the connection's thread. What it throws is sent to the peer.
  using Handler = std::function<void(Connection&)>;

  Connections(Listener& listener, Handler handler) : listener_(listener), handler_(std::move(handler)) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() { Close(); }

  void AcceptWaiting();
  // Closes the listener, dismisses every peer that is still there, and waits for all threads.
  void Close();

  // Whether a client that may be an agent has hung up, and what it left is still being stored.
  bool HasDeparted();
  // Waits until that is over for all that have hung up by now.
  void AwaitDeparted();

  uint32_t Count(Role role) const;
  // Since when there has been no connection. In the future while there is one.
  Clock::time_point idle_since() const;

 private:
  struct Slot {
    explicit Slot(UniqueFd socket) : connection(std::move(socket)) {}
    Connection connection;
    std::thread thread;
  };

  void StartWaiting();
  void Serve(uint64_t id, Connection& connection);
  std::vector<uint64_t> FindDeparted();

  Listener& listener_;
  const Handler handler_;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  std::map<uint64_t, Slot> slots_;
  uint64_t last_id_ = 0;
  std::thread finished_;  // The last thread to end, which the next one joins.
  Clock::time_point last_ended_ = Clock::now();
};

}  // namespace shaderlog::daemon
