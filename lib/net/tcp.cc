#include "lib/net/tcp.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

namespace shaderlog {
namespace {

constexpr int kKeepaliveIdleSeconds = 10;
constexpr int kKeepaliveIntervalSeconds = 5;
constexpr int kKeepaliveCount = 3;

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList Resolve(const HostPort& address) {
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int error = getaddrinfo(address.host.empty() ? nullptr : address.host.c_str(),
                                std::to_string(address.port).c_str(), &hints, &first);
  if (error != 0) Fail("can't look up {}: {}", address.host, gai_strerror(error));
  return {first, freeaddrinfo};
}

UniqueFd SocketFor(const addrinfo& entry) {
  return UniqueFd(socket(entry.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void Set(const UniqueFd& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof value);
}

void Tune(const UniqueFd& socket) {
  Set(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  Set(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  Set(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepaliveIdleSeconds);
  Set(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepaliveIntervalSeconds);
  Set(socket, IPPROTO_TCP, TCP_KEEPCNT, kKeepaliveCount);
}

in_port_t& PortOf(sockaddr* address) {
  return address->sa_family == AF_INET6 ? reinterpret_cast<sockaddr_in6*>(address)->sin6_port
                                        : reinterpret_cast<sockaddr_in*>(address)->sin_port;
}

// Returns 0 or an errno.
int Connect(const UniqueFd& socket, const addrinfo& entry, Clock::time_point deadline, int cancel) {
  if (connect(socket.get(), entry.ai_addr, entry.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  if (!AwaitEvents(socket.get(), POLLOUT, deadline, cancel)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

}  // namespace

std::vector<UniqueFd> ListenOn(HostPort& address) {
  const std::string action = "listen on " + address.ToString();
  const AddressList list = Resolve(address);
  std::vector<UniqueFd> sockets;
  for (addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    UniqueFd socket = SocketFor(*entry);
    if (!socket) continue;  // The kernel lacks this family.
    Set(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (entry->ai_family == AF_INET6) Set(socket, IPPROTO_IPV6, IPV6_V6ONLY, address.host == "::" ? 0 : 1);
    PortOf(entry->ai_addr) = htons(address.port);
    if (bind(socket.get(), entry->ai_addr, entry->ai_addrlen) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
        getsockname(socket.get(), entry->ai_addr, &entry->ai_addrlen) != 0) {
      // A name may have addresses that this machine hasn't, or the same one twice.
      if (errno == EADDRNOTAVAIL || !sockets.empty()) continue;
      FailErrno(action);
    }
    address.port = ntohs(PortOf(entry->ai_addr));
    sockets.push_back(std::move(socket));
  }
  if (sockets.empty()) throw SystemError(EADDRNOTAVAIL, action);
  return sockets;
}

std::optional<Arrival> AcceptFrom(const UniqueFd& listener) {
  constexpr size_t kPrefixBytes = 8;
  sockaddr_in6 peer{};
  socklen_t size = sizeof peer;
  auto* generic = reinterpret_cast<sockaddr*>(&peer);
  UniqueFd socket(accept4(listener.get(), generic, &size, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!socket) {
    if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
      FailErrno("accept a connection");
    return std::nullopt;  // Any other error concerns only that peer.
  }
  Tune(socket);
  std::array<char, NI_MAXHOST> name{};
  getnameinfo(generic, size, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  Arrival arrival{std::move(socket), name.data(), name.data()};
  if (peer.sin6_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&peer.sin6_addr))
    arrival.network.assign(peer.sin6_addr.s6_addr, peer.sin6_addr.s6_addr + kPrefixBytes);
  return arrival;
}

UniqueFd ConnectTo(const HostPort& address, Clock::time_point deadline, int cancel) {
  const AddressList list = Resolve(address);
  int error = EAFNOSUPPORT;
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    UniqueFd socket = SocketFor(*entry);
    if (!socket) continue;
    const Clock::time_point halfway = Clock::now() + (deadline - Clock::now()) / 2;
    error = Connect(socket, *entry, entry->ai_next != nullptr ? halfway : deadline, cancel);
    if (error != 0) continue;
    Tune(socket);
    return socket;
  }
  throw Error(strerrordesc_np(error));
}

bool AwaitEvents(int socket, short events, Clock::time_point deadline, int cancel) {
  std::array<pollfd, 2> waits{{{socket, events}, {cancel, POLLIN}}};
  TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), PollTimeout(deadline)));
  return waits[0].revents != 0 && waits[1].revents == 0;
}

void LimitStalls(const UniqueFd& socket) {
  Set(socket, IPPROTO_TCP, TCP_USER_TIMEOUT,
      (kKeepaliveIdleSeconds + kKeepaliveCount * kKeepaliveIntervalSeconds) * 1000);
}

}  // namespace shaderlog
