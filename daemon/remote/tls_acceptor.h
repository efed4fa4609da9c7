#pragma once

#include <boost/asio/io_context.hpp>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/remote/tls_listener.h"
#include "lib/net/tcp.h"

namespace shaderlog::daemon {

// Accepts connections from other machines, and takes each through its TLS handshake and its Hello.
//
// Anyone may connect, so a client is cheap until it has shown a valid token. It gets no thread, little memory
// and kHelloTimeout, and it doesn't count against the limit on sessions.
//
// All of this runs on the thread of the io_context, and never blocks it. Destroy the acceptor only once the
// io_context has stopped for good.
class TlsAcceptor {
 public:
  static constexpr size_t kMaxPendingHandshakes = 256;
  static constexpr size_t kMaxHelloBytes = 4096;

  // Takes over a connection whose token gives this access.
  using Admit = std::function<void(Channel, Access, std::string token_digest)>;

  // The io_context and the listener must outlive the acceptor.
  TlsAcceptor(boost::asio::io_context& events, const TlsListener& listener, Admit admit);
  TlsAcceptor(const TlsAcceptor&) = delete;
  TlsAcceptor& operator=(const TlsAcceptor&) = delete;
  ~TlsAcceptor();

 private:
  class SocketWaiter;
  struct ListeningSocket;
  struct PendingHandshake;

  void AwaitArrivals(ListeningSocket& socket);
  void AcceptSome(ListeningSocket& socket);
  void Begin(Arrival arrival);
  void MakeRoom();
  // Handlers name a handshake by its id, since it may be gone by the time that they run.
  void AwaitProgress(uint64_t id, short events);
  void Advance(uint64_t id);
  void LogRefusal(std::string_view peer, std::string_view reason);

  boost::asio::io_context& events_;
  const TlsListener& listener_;
  const Admit admit_;
  std::vector<std::unique_ptr<ListeningSocket>> sockets_;
  std::map<uint64_t, std::unique_ptr<PendingHandshake>> pending_;  // By id, so the oldest is first.
  uint64_t last_id_ = 0;
  Clock::time_point quiet_until_;  // Refusals before this time are only counted.
  uint64_t unlogged_refusals_ = 0;
};

}  // namespace shaderlog::daemon
