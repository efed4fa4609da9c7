#include "daemon/remote/tls_acceptor.h"

#include <poll.h>

#include <algorithm>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "daemon/common/connection.h"
#include "daemon/common/log.h"
#include "lib/base/assert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

// Each turn accepts only a few clients, so that a flood of them can't push one out between two steps of its
// handshake.
constexpr int kArrivalsInATurn = 8;
constexpr std::chrono::seconds kRefusalLogInterval{10};
constexpr std::chrono::milliseconds kPauseAfterFailure{100};

}  // namespace

// Lets Asio wait on a socket that something else owns, reads and writes. The socket must outlive it.
class TlsAcceptor::SocketWaiter {
 public:
  SocketWaiter(asio::io_context& events, const UniqueFd& socket) : descriptor_(events, socket.get()) {}
  SocketWaiter(const SocketWaiter&) = delete;
  SocketWaiter& operator=(const SocketWaiter&) = delete;
  ~SocketWaiter() { descriptor_.release(); }

  // Calls `handler` once, when the socket is ready for POLLIN or POLLOUT or the wait is cancelled.
  template <typename Handler>
  void Await(short events, Handler handler) {
    using Descriptor = asio::posix::stream_descriptor;
    descriptor_.async_wait(events == POLLOUT ? Descriptor::wait_write : Descriptor::wait_read,
                           std::move(handler));
  }

 private:
  asio::posix::stream_descriptor descriptor_;
};

struct TlsAcceptor::ListeningSocket {
  ListeningSocket(asio::io_context& events, const UniqueFd& its_socket)
      : socket(its_socket), waiter(events, socket), pause(events) {}

  const UniqueFd& socket;
  SocketWaiter waiter;
  asio::steady_timer pause;
};

// A connection that has yet to finish its TLS handshake, or to send its Hello.
struct TlsAcceptor::PendingHandshake {
  PendingHandshake(asio::io_context& events, Arrival arrival, std::unique_ptr<TlsSession> session)
      : peer(std::move(arrival.peer)),
        network(std::move(arrival.network)),
        tls(session.get()),
        channel(std::move(arrival.socket), std::move(session)),
        waiter(events, channel.socket()),
        timeout(events, kHelloTimeout) {
    channel.Limit(kMaxHelloBytes);
  }

  const std::string peer, network;
  TlsSession* tls;  // The channel owns it. This is null once the handshake is over.
  Channel channel;
  SocketWaiter waiter;
  asio::steady_timer timeout;
};

TlsAcceptor::TlsAcceptor(asio::io_context& events, const TlsListener& listener, Admit admit)
    : events_(events), listener_(listener), admit_(std::move(admit)) {
  for (const UniqueFd& socket : listener.sockets) {
    sockets_.push_back(std::make_unique<ListeningSocket>(events, socket));
    AwaitArrivals(*sockets_.back());
  }
}

TlsAcceptor::~TlsAcceptor() = default;

void TlsAcceptor::AwaitArrivals(ListeningSocket& socket) {
  socket.waiter.Await(POLLIN, [this, &socket](ErrorCode) { AcceptSome(socket); });
}

void TlsAcceptor::AcceptSome(ListeningSocket& socket) {
  try {
    for (int count = 0; count < kArrivalsInATurn; ++count) {
      std::optional<Arrival> arrival = AcceptFrom(socket.socket);
      if (!arrival) break;
      Begin(std::move(*arrival));
    }
    AwaitArrivals(socket);
  } catch (const std::runtime_error& error) {
    // The daemon is short of descriptors or memory, so trying again at once would only spin.
    LogRefusal("a client", error.what());
    socket.pause.expires_after(kPauseAfterFailure);
    socket.pause.async_wait([this, &socket](ErrorCode) { AwaitArrivals(socket); });
  }
}

void TlsAcceptor::Begin(Arrival arrival) {
  std::unique_ptr<TlsSession> session = listener_.identity.Accept(arrival.socket);
  auto pending = std::make_unique<PendingHandshake>(events_, std::move(arrival), std::move(session));
  const uint64_t id = ++last_id_;
  pending->timeout.async_wait([this, id](ErrorCode) { pending_.erase(id); });
  pending_.emplace(id, std::move(pending));
  AwaitProgress(id, POLLIN);
  if (pending_.size() > kMaxPendingHandshakes) MakeRoom();
  SHADERLOG_ASSERT(pending_.size() <= kMaxPendingHandshakes);
}

// Drops the oldest handshake of the machine that has the most.
void TlsAcceptor::MakeRoom() {
  std::map<std::string_view, size_t> counts;
  for (const auto& [id, pending] : pending_) ++counts[pending->network];
  const auto count_of = [&](const auto& entry) { return counts.at(entry.second->network); };
  pending_.erase(std::ranges::max_element(pending_, {}, count_of));
}

void TlsAcceptor::AwaitProgress(uint64_t id, short events) {
  pending_.at(id)->waiter.Await(events, [this, id](ErrorCode) {
    if (pending_.contains(id)) Advance(id);
  });
}

void TlsAcceptor::Advance(uint64_t id) {
  PendingHandshake& pending = *pending_.at(id);
  std::optional<Access> granted;
  std::string token_digest;
  try {
    if (pending.tls != nullptr) {
      const short events = pending.tls->Handshake();
      if (events != 0) return AwaitProgress(id, events);
      pending.tls = nullptr;
    }
    pb::Hello hello;
    if (!pending.channel.Receive(hello, Clock::now())) return AwaitProgress(id, POLLIN);
    CheckProtocol(hello);
    const Access access = kAccessNames.FromNumber(hello.access());
    token_digest = listener_.tokens.Check(hello.token(), access);
    granted = access;
  } catch (const Disconnected&) {
    // The client only wanted to know whether anything listens.
  } catch (const Error& error) {
    LogRefusal(pending.peer, error.what());
    // This can't block, since the socket's buffer has held only the handshake.
    if (pending.tls == nullptr) SendError(pending.channel, error);
  }

  // Asio must let go of the socket before it is closed, or handed to a session that may close it.
  Channel channel = std::move(pending.channel);
  pending_.erase(id);
  if (!granted) return;
  channel.Limit(kMaxMessageBytes);
  admit_(std::move(channel), *granted, std::move(token_digest));
}

// Logs few refusals, so that a client without a token can't fill the log.
void TlsAcceptor::LogRefusal(std::string_view peer, std::string_view reason) {
  if (Clock::now() < quiet_until_) {
    ++unlogged_refusals_;
    return;
  }
  quiet_until_ = Clock::now() + kRefusalLogInterval;
  if (unlogged_refusals_ != 0) LogWarning("refused {} more", Counted(unlogged_refusals_, "connection"));
  unlogged_refusals_ = 0;
  LogWarning("refusing {}: {}", peer, reason);
}

}  // namespace shaderlog::daemon
