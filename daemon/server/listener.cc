#include "daemon/server/listener.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/config/paths.h"
#include "lib/ipc/daemon_presence.h"
#include "lib/ipc/socket.h"

namespace shaderlog::daemon {
namespace {

constexpr int kFirstPassedFd = 3;

struct PassedSocket {
  UniqueFd socket;  // It is listening, and non-blocking.
  std::string path;
};

// Returns nothing if `fd` isn't a socket.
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

// Takes the socket that a service manager passed to this process, if any, as sd_listen_fds(3) describes.
// Throws unless it is one listening Unix stream socket with a path.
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

// A folder like /tmp will do, since nobody can replace another's files there.
void PrepareFolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : slash == 0 ? "/" : path.substr(0, slash);
  struct stat status {};
  const bool is_like_tmp =
      lstat(folder.c_str(), &status) == 0 && status.st_uid == 0 && (status.st_mode & S_ISVTX) != 0;
  if (!is_like_tmp) MakePrivateFolder(folder);
}

void CheckOwner(const std::string& path, const struct stat& status) {
  if (status.st_uid != geteuid())
    Fail("refusing {}: it belongs to uid {}, not {}", path, status.st_uid, geteuid());
}

UniqueFd LockPath(const std::string& path) {
  SocketAddress(path);
  PrepareFolderOf(path);
  const std::string lock_path = path + ".lock";
  UniqueFd lock = OpenFile(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW);
  struct stat status {};
  if (fstat(lock.get(), &status) != 0) FailErrno("examine", lock_path);
  CheckOwner(lock_path, status);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK) Fail("another shaderlogd already holds the socket {}", path);
  FailErrno("lock", lock_path);
}

void RemoveStaleSocket(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return;
  CheckOwner(path, status);
  if (!S_ISSOCK(status.st_mode)) Fail("{} is in the way, and isn't a socket", path);
  if (ConnectToDaemon(path)) Fail("another program already listens on the socket {}", path);
  if (unlink(path.c_str()) != 0) FailErrno("remove the stale socket", path);
}

std::optional<ino_t> InodeAt(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? std::optional(status.st_ino) : std::nullopt;
}

}  // namespace

Listener::Listener(std::string path) : path_(std::move(path)) {
  if (std::optional<PassedSocket> passed = TakePassedSocket()) {
    path_ = std::move(passed->path);
    socket_ = std::move(passed->socket);
    inode_ = InodeAt(path_);
    is_passed_ = true;
  } else {
    lock_ = LockPath(path_);
  }
}

void Listener::Listen() {
  if (socket_) return;
  RemoveStaleSocket(path_);
  Bind();
}

bool Listener::IsReachable() const { return InodeAt(path_) == inode_; }

bool Listener::Restore() {
  if (InodeAt(path_)) return false;
  lock_ = {};  // Its file may have gone too.
  lock_ = LockPath(path_);
  Bind();
  return true;
}

void Listener::Bind() {
  const sockaddr_un address = SocketAddress(path_);
  UniqueFd bound(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!bound) FailErrno("create a socket");
  if (bind(bound.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    FailErrno("bind", path_);
  socket_ = std::move(bound);
  inode_ = InodeAt(path_);
  is_passed_ = false;
  presence_ = DeclareDaemonPresent(FolderOfSocket(path_), path_);
  if (listen(socket_.get(), SOMAXCONN) != 0) FailErrno("listen on", path_);
}

void Listener::Close() {
  // A service manager that has started since will have put its own socket there.
  if (socket_ && !is_passed_ && inode_ && IsReachable()) unlink(path_.c_str());
  socket_ = {};
}

UniqueFd Listener::Accept() const {
  UniqueFd connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!connection && errno != EAGAIN && errno != ECONNABORTED) FailErrno("accept a connection on", path_);
  return connection;
}

}  // namespace shaderlog::daemon
