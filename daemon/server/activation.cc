#include "daemon/server/activation.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog::daemon {
namespace {

constexpr int kFirstPassedFd = 3;

// Nothing if `fd` is no socket.
std::optional<int> SocketOption(int fd, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  if (getsockopt(fd, SOL_SOCKET, name, &value, &size) != 0) return std::nullopt;
  return value;
}

// Empty for an abstract socket.
std::string BoundPath(int fd) {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  if (getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size) != 0)
    FailErrno("examine the passed socket");
  return {address.sun_path, strnlen(address.sun_path, sizeof address.sun_path)};
}

}  // namespace

std::optional<PassedSocket> TakePassedSocket() {
  // Variables that name another process were only inherited from it.
  if (GetEnv("LISTEN_PID") != std::to_string(getpid())) return std::nullopt;
  const std::string count = GetEnv("LISTEN_FDS").value_or("0");
  if (count == "0") return std::nullopt;
  if (count != "1") Fail("LISTEN_FDS is {}, but the daemon takes one socket", Printable(count));

  const int fd = kFirstPassedFd;
  const bool is_unix_listener = SocketOption(fd, SO_DOMAIN) == AF_UNIX &&
                                SocketOption(fd, SO_TYPE) == SOCK_STREAM &&
                                SocketOption(fd, SO_ACCEPTCONN) == 1;
  std::string path = is_unix_listener ? BoundPath(fd) : "";
  if (path.empty()) {
    Fail(
        "the passed socket must be a listening Unix stream socket with a path: ListenStream=PATH, Accept=no");
  }
  if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0 || fcntl(fd, F_SETFL, O_NONBLOCK) != 0) FailErrno("set up", path);
  return PassedSocket{UniqueFd(fd), std::move(path)};
}

}  // namespace shaderlog::daemon
