// Lets the link's thread sleep on a condition variable rather than in poll(). A program that closes or
// replaces descriptors could leave it in poll() with no way to wake it.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <thread>

#include "agent/link/process_safety.h"
#include "lib/base/mutex.h"
#include "lib/base/time.h"

namespace shaderlog::agent {

// Wakes one thread. Each Set ends the current Wait, or else the next. Thread-safe.
class Event {
 public:
  void Set();
  void Wait(std::optional<Clock::time_point> deadline = {});

 private:
  Mutex mutex_;
  CondVar changed_;
  bool is_set_ GUARDED_BY(mutex_) = false;
};

// Waits on a thread of its own for a socket to become readable.
class SocketWatcher {
 public:
  // Throws if the thread can't start.
  SocketWatcher(const PrivateFd& socket, std::shared_ptr<Event> readable);
  SocketWatcher(const SocketWatcher&) = delete;
  SocketWatcher& operator=(const SocketWatcher&) = delete;
  // Shuts the socket down. If the program has closed it, the thread is left to end by itself.
  ~SocketWatcher();

  // Has the event set once, when there is something to read or the socket has ended.
  void Arm() { state_->armed.Set(); }

 private:
  struct State {
    Event armed;
    std::atomic<bool> is_stopping = false;
  };

  const PrivateFd& socket_;
  const std::shared_ptr<State> state_ = std::make_shared<State>();
  std::thread thread_;
};

}  // namespace shaderlog::agent
