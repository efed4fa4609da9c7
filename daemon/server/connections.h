// Gives each connection a thread, and keeps track of them all.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "daemon/server/listener.h"
#include "lib/config/route.h"
#include "proto/channel.h"

namespace shaderlog::daemon {

enum class Role { kUnknown, kAgent, kViewer, kRelay, kStopper };

struct Connection {
  // One from another machine is past its Hello, and has the access that its token gives.
  Connection(Channel its_channel, std::optional<Access> access)
      : channel(std::move(its_channel)), remote(access) {
    if (remote) role = remote == Access::kRead ? Role::kViewer : Role::kRelay;
  }

  // Ends it from this side: its thread reads what has arrived, then gets Disconnected. Any thread may call
  // it.
  void Dismiss();

  Channel channel;
  const std::optional<Access> remote;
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
  // Of each kind: this machine's, and other machines' for reading and for writing.
  static constexpr size_t kMaxConnections = 256;

  // Runs on the connection's thread. What it throws is sent to the peer.
  using Handler = std::function<void(Connection&)>;

  Connections(Listener& listener, Handler handler) : listener_(listener), handler_(std::move(handler)) {}
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() { Close(); }

  void AcceptWaiting();
  void Admit(Channel channel, Access access);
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
    Slot(Channel channel, std::optional<Access> access) : connection(std::move(channel), access) {}
    Connection connection;
    std::thread thread;
  };

  void StartWaiting();
  void Start(Channel channel, std::optional<Access> access);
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
