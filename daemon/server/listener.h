#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "lib/base/file.h"

namespace shaderlog::daemon {

// The Unix socket at which this machine's clients connect. Not thread-safe.
class Listener {
 public:
  // Claims the path by locking a file beside it. Throws if another daemon has the path, or if another user
  // could tamper with its folder.
  //
  // If a service manager passed a socket, that is used instead, so construct this before opening any file.
  // The socket stays the manager's: a client that connects after Close waits for the next daemon.
  explicit Listener(std::string path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() { Close(); }

  // Creates the socket, in place of any that a dead daemon left.
  void Listen();
  // Whether the path still leads to this socket.
  bool IsReachable() const;
  // If nothing is at the path any more, this claims it again, and listens there with a new socket. Returns
  // whether it did. Throws as the constructor does.
  bool Restore();
  // Removes the socket that Listen made, but keeps the claim.
  void Close();
  // Returns a non-blocking connection, or none if no client is waiting.
  UniqueFd Accept() const;

  const std::string& path() const { return path_; }
  int fd() const { return socket_.get(); }

 private:
  void Bind();

  std::string path_;
  UniqueFd lock_;
  UniqueFd presence_;
  UniqueFd socket_;
  std::optional<ino_t> inode_;  // That of the socket's file.
  bool is_passed_ = false;
};

}  // namespace shaderlog::daemon
