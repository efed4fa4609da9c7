#include "agent/link/socket_watcher.h"

#include <poll.h>
#include <sys/socket.h>

namespace shaderlog::agent {

void Event::Set() {
  {
    const MutexLock lock(mutex_);
    is_set_ = true;
  }
  changed_.NotifyOne();
}

void Event::Wait(std::optional<Clock::time_point> deadline) {
  const MutexLock lock(mutex_);
  while (!is_set_) {
    if (!deadline) {
      changed_.Wait(mutex_);
    } else if (!changed_.WaitUntil(mutex_, *deadline)) {
      break;
    }
  }
  is_set_ = false;
}

SocketWatcher::SocketWatcher(const PrivateFd& socket, std::shared_ptr<Event> readable) : socket_(socket) {
  const int fd = socket.get().get();
  thread_ = StartThread("shaderlog-poll", [fd, state = state_, readable = std::move(readable)] {
    for (state->armed.Wait(); !state->is_stopping; state->armed.Wait()) {
      pollfd wait{fd, POLLIN};
      if (fd >= 0) poll(&wait, 1, -1);
      readable->Set();
    }
  });
}

SocketWatcher::~SocketWatcher() {
  state_->is_stopping = true;
  Arm();
  if (shutdown(socket_.get().get(), SHUT_RDWR) == 0) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

}  // namespace shaderlog::agent
