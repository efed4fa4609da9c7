#include "daemon/server/gate.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "daemon/log.h"
#include "daemon/server/session.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// Few enough that a flood of arrivals can't push a client out between two steps of its handshake.
constexpr int kArrivalsInATurn = 8;
constexpr std::chrono::seconds kLogInterval{10};
constexpr std::chrono::milliseconds kPauseAfterFailure{100};

// A first set-up lacks all four files, so it hears of the command that makes them.
TlsIdentity LoadIdentity(const GateOptions& options) {
  for (const std::string* path :
       {&options.certificate, &options.key, &options.read_tokens, &options.write_tokens}) {
    if (access(path->c_str(), F_OK) != 0) {
      Fail<UsageError>(
          "listening needs a certificate, its key and two tokens, and {} is missing; 'shaderlog credentials' "
          "makes them all",
          *path);
    }
  }
  return {options.certificate, options.key};
}

}  // namespace

Gateway::Gateway(const GateOptions& options)
    : identity(LoadIdentity(options)),
      tokens(options.read_tokens, options.write_tokens),
      address(options.listen.value()),
      sockets(ListenOn(address)) {
  if (identity.has_expired())
    LogWarning("{} has expired, so clients will refuse it; 'shaderlog credentials --renew' makes another",
               options.certificate);
}

Gate::Gate(const Gateway& gateway, Admit admit)
    : gateway_(gateway), admit_(std::move(admit)), thread_([this] { Run(); }) {}

Gate::~Gate() {
  stop_.Ring();
  thread_.join();
}

void Gate::Run() {
  while (true) {
    std::vector<pollfd> waits{{stop_.fd(), POLLIN}};
    for (const Stranger& stranger : strangers_)
      waits.push_back({stranger.channel.socket().get(), stranger.events});
    for (const UniqueFd& listener : gateway_.sockets) waits.push_back({listener.get(), POLLIN});
    poll(waits.data(), waits.size(),
         PollTimeout(strangers_.empty() ? Channel::kNever : strangers_.front().deadline));

    auto wait = waits.begin();
    if ((wait++)->revents != 0) return;
    strangers_.remove_if([&](Stranger& stranger) {
      return ((wait++)->revents != 0 && Advance(stranger)) || stranger.deadline <= Clock::now();
    });
    for (const UniqueFd& listener : gateway_.sockets) {
      if ((wait++)->revents != 0) AcceptSome(listener);
    }
  }
}

void Gate::AcceptSome(const UniqueFd& listener) try {
  for (int count = 0; count < kArrivalsInATurn; ++count) {
    std::optional<Arrival> arrival = AcceptFrom(listener);
    if (!arrival) return;
    std::unique_ptr<TlsSession> session = gateway_.identity.Accept(arrival->socket);
    TlsSession* handshake = session.get();
    Channel channel(std::move(arrival->socket), std::move(session));
    channel.Limit(kMaxHelloBytes);
    strangers_.push_back({std::move(channel), handshake, std::move(arrival->peer),
                          std::move(arrival->network), Clock::now() + kHelloTimeout, POLLIN});
    if (strangers_.size() > kMaxStrangers) MakeRoom();
  }
} catch (const Error& error) {
  LogRefusal("a client", error.what());
  AwaitEvents(stop_.fd(), POLLIN, Clock::now() + kPauseAfterFailure, -1);
}

// The machine that holds the most places loses its oldest.
void Gate::MakeRoom() {
  std::map<std::string_view, size_t> places;
  for (const Stranger& stranger : strangers_) ++places[stranger.network];
  strangers_.erase(std::ranges::max_element(
      strangers_, {}, [&](const Stranger& stranger) { return places[stranger.network]; }));
}

bool Gate::Advance(Stranger& stranger) {
  try {
    if (stranger.handshake != nullptr) {
      stranger.events = stranger.handshake->Handshake();
      if (stranger.events != 0) return false;
      stranger.handshake = nullptr;
      stranger.events = POLLIN;
    }
    pb::Hello hello;
    if (!stranger.channel.Receive(hello, Clock::now())) return false;
    CheckProtocol(hello);
    const Access access = kAccessNames.FromNumber(hello.access());
    gateway_.tokens.Check(hello.token(), access);
    stranger.channel.Limit(kMaxMessageBytes);
    admit_(std::move(stranger.channel), access);
  } catch (const Disconnected&) {
    // It only wanted to know whether anything listens.
  } catch (const Error& error) {
    LogRefusal(stranger.peer, error.what());
    // This can't block: the socket's buffer has held only the handshake.
    if (stranger.handshake == nullptr) SendError(stranger.channel, error);
  }
  return true;
}

// Strangers mustn't be able to fill the log either.
void Gate::LogRefusal(std::string_view peer, std::string_view reason) {
  if (Clock::now() < quiet_until_) {
    ++unlogged_;
    return;
  }
  quiet_until_ = Clock::now() + kLogInterval;
  if (unlogged_ != 0) LogWarning("refused {} more", Counted(std::exchange(unlogged_, 0), "connection"));
  LogWarning("refusing {}: {}", peer, reason);
}

}  // namespace shaderlog::daemon
