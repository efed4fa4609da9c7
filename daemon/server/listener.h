// The daemon's socket.
#pragma once

#include <string>

#include "base/file.h"

namespace shaderlog::daemon {

class Listener {
 public:
  // Claims the path, by a lock on a file beside it. Throws if another daemon has it, or if another user could
  // tamper with its folder.
  explicit Listener(std::string path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Close(); }

  // Replaces any socket that a dead daemon left.
  void Listen();
  // Removes the socket, but keeps the claim.
  void Close();
  // A non-blocking connection, or none if nobody is waiting.
  UniqueFd Accept() const;

  const std::string& path() const { return path_; }
  int fd() const { return socket_.get(); }

 private:
  std::string path_;
  UniqueFd lock_;
  UniqueFd socket_;
};

}  // namespace shaderlog::daemon
