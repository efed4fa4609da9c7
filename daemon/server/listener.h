// The daemon's socket.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "lib/base/file.h"

namespace shaderlog::daemon {

class Listener {
 public:
  // Claims the path, by a lock on a file beside it. Throws if another daemon has it, or if another user could
  // tamper with its folder. A socket from a service manager takes the path's place, and stays the manager's:
  // those who connect to it after Close wait for the next daemon.
  explicit Listener(std::string path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Close(); }

  // Replaces any socket that a dead daemon left.
  void Listen();
  // Removes the socket that Listen made, but keeps the claim.
  void Close();
  // A non-blocking connection, or none if nobody is waiting.
  UniqueFd Accept() const;

  const std::string& path() const { return path_; }
  int fd() const { return socket_.get(); }

 private:
  std::string path_;
  UniqueFd lock_;
  UniqueFd socket_;
  std::optional<ino_t> made_;  // The file that Listen made.
};

}  // namespace shaderlog::daemon
