#include "lib/ipc/socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog {
namespace {

// Room for one descriptor.
struct alignas(cmsghdr) Ancillary {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

std::optional<size_t> ResultOf(ssize_t count, std::string_view action) {
  if (count >= 0) return count;
  if (errno == EAGAIN) return 0;
  if (errno == EPIPE || errno == ECONNRESET || errno == EBADF) return std::nullopt;
  FailErrno(action);
}

}  // namespace

std::string DefaultSocketPath() {
  if (auto path = GetEnv("SHADERLOG_SOCKET")) return *path;
  if (auto runtime = GetEnv("XDG_RUNTIME_DIR")) return *runtime + "/shaderlog/socket";
  return fmt::format("/tmp/shaderlog-{}/socket", geteuid());
}

sockaddr_un SocketAddress(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    Fail<UsageError>("the socket path '{}' must have 1 to {} bytes", path, sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  return address;
}

UniqueFd ConnectToDaemon(const std::string& path) {
  const sockaddr_un address = SocketAddress(path);
  UniqueFd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!connection) FailErrno("create a socket");
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return {};
    FailErrno("connect to", path);
  }
  try {
    CheckPeer(connection);
  } catch (const Error& error) {
    Fail("refusing the socket {}: {}", path, error.what());
  }
  return connection;
}

pid_t CheckPeer(const UniqueFd& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) FailErrno("identify the peer");
  if (peer.uid != geteuid())
    Fail("the other end runs as uid {}, and this one as uid {}", peer.uid, geteuid());
  return peer.pid;
}

std::optional<size_t> SendSome(const UniqueFd& socket, std::string_view bytes, int attachment) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  Ancillary ancillary;
  if (attachment >= 0) {
    message.msg_control = ancillary.bytes.data();
    message.msg_controllen = ancillary.bytes.size();
    auto* header = reinterpret_cast<cmsghdr*>(ancillary.bytes.data());
    header->cmsg_len = CMSG_LEN(sizeof attachment);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &attachment, sizeof attachment);
  }
  return ResultOf(TEMP_FAILURE_RETRY(sendmsg(socket.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL)), "send");
}

std::optional<size_t> ReceiveSome(const UniqueFd& socket, std::span<char> space, UniqueFd& attachment) {
  iovec data{space.data(), space.size()};
  Ancillary ancillary;
  // Exactly one descriptor's length, without padding: the kernel closes any that don't fit.
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = ancillary.bytes.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
  if (count == 0) return std::nullopt;
  const cmsghdr* header = count > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(int))) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header), sizeof fd);
    attachment = UniqueFd(fd);
  }
  return ResultOf(count, "receive");
}

}  // namespace shaderlog
