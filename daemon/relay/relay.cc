#include "daemon/relay/relay.h"

#include <poll.h>
#include <sys/socket.h>

#include "daemon/log.h"
#include "daemon/relay/uplink.h"
#include "lib/net/dial.h"
#include "lib/net/tcp.h"

namespace shaderlog::daemon {
namespace {

constexpr std::chrono::milliseconds kFirstPause{100};
constexpr std::chrono::milliseconds kLongestPause{5000};

}  // namespace

Relay::Relay(const Store& store, Deliveries& deliveries, std::string address)
    : store_(store),
      deliveries_(deliveries),
      address_(std::move(address)),
      watch_(store.runs()),
      thread_([this] { KeepSending(); }) {}

Relay::~Relay() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    if (socket_ >= 0) shutdown(socket_, SHUT_RDWR);
  }
  stop_.Ring();
  hurried_.notify_all();
  thread_.join();
}

void Relay::Retry() {
  const std::lock_guard lock(mutex_);
  must_retry_ = true;
  if (link_.state != RelayState::kConnected) link_.state = RelayState::kConnecting;
  link_.problem.clear();
  hurried_.notify_all();
  watch_.doorbell().Ring();
}

Relay::Link Relay::link() const {
  const std::lock_guard lock(mutex_);
  return link_;
}

void Relay::KeepSending() {
  for (auto pause = kFirstPause; AwaitWork();) {
    try {
      Attempt();
      Report(RelayState::kIdle);
      pause = kFirstPause;
    } catch (const std::exception& error) {
      Report(RelayState::kDown, error.what());
      std::unique_lock lock(mutex_);
      hurried_.wait_for(lock, pause, [&] { return stopping_ || must_retry_; });
      pause = std::min(2 * pause, kLongestPause);
    }
  }
}

bool Relay::AwaitWork() {
  while (true) {
    NoteChanges();
    {
      const std::lock_guard lock(mutex_);
      if (stopping_) return false;
      if (std::exchange(must_retry_, false) || !owed_.empty()) {
        if (link_.state != RelayState::kDown) link_.state = RelayState::kConnecting;
        return true;
      }
    }
    AwaitEvents(watch_.doorbell().fd(), POLLIN, Channel::kNever, stop_.fd());
  }
}

void Relay::Attempt() {
  const std::optional<Route> route = deliveries_.RouteTo(address_);
  if (!route)
    Fail("there is no token for {0}; 'shaderlog relay --address {0}' gives the daemon one", address_);
  Channel channel = Dial(*route, Access::kWrite, stop_.fd()).channel;
  LimitStalls(channel.socket());
  const auto publish = [this](int socket) {
    const std::lock_guard lock(mutex_);
    socket_ = socket;
  };
  Uplink uplink(store_, deliveries_, channel, [this] {
    const std::lock_guard lock(mutex_);
    ++link_.receipts;
  });
  publish(channel.socket().get());
  try {
    SendUntilDone(uplink, *route);
  } catch (const std::exception& error) {
    publish(-1);
    const bool is_gone = dynamic_cast<const Disconnected*>(&error) != nullptr;
    Fail("lost the connection to the server at {}{}{}", address_, is_gone ? "" : ": ",
         is_gone ? "" : error.what());
  }
  publish(-1);
}

void Relay::SendUntilDone(Uplink& uplink, const Route& route) {
  while (true) {
    NoteChanges();
    if (!ShouldGoOn(route)) return;
    bool is_busy = false;
    std::erase_if(owed_, [&](RunId run) {
      const RunPointer stored = store_.runs().Find(run);
      const bool is_owed = stored && deliveries_.IsOwed(*stored);
      if (!is_owed) uplink.Drop(run);
      is_busy |= !is_owed || uplink.SendSome(stored);
      return !is_owed;
    });
    if (owed_.empty()) return;
    if (!is_busy) uplink.Listen(Channel::kNever, watch_.doorbell().fd());
  }
}

bool Relay::ShouldGoOn(const Route& route) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || deliveries_.RouteTo(address_) != route) return false;
  must_retry_ = false;
  link_.state = RelayState::kConnected;
  link_.problem.clear();
  return true;
}

void Relay::NoteChanges() {
  watch_.doorbell().Clear();
  const Snapshot snapshot = store_.runs().Read(change_);
  change_ = snapshot.change;
  for (const RunPointer& stored : snapshot.runs) {
    if (stored->run.identity.relay_to == address_ && deliveries_.IsOwed(*stored))
      owed_.insert(stored->run.id);
  }
}

void Relay::Report(RelayState state, const std::string& problem) {
  const std::lock_guard lock(mutex_);
  if (must_retry_ || stopping_) return;  // The outcome is out of date.
  link_.state = state;
  link_.problem = problem;
  if (std::exchange(logged_problem_, problem) != problem && !problem.empty()) LogWarning("{}", problem);
}

}  // namespace shaderlog::daemon
