#include "daemon/relay/relay.h"

#include <poll.h>
#include <sys/socket.h>

#include "daemon/common/log.h"
#include "daemon/relay/uplink.h"
#include "lib/net/dial.h"
#include "lib/net/tcp.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {
namespace {

constexpr std::chrono::milliseconds kFirstPause{100};
constexpr std::chrono::milliseconds kLongestPause{5000};

}  // namespace

Relay::Relay(const Store& store, Deliveries& deliveries, std::string address)
    : store_(store),
      deliveries_(deliveries),
      address_(std::move(address)),
      subscription_(store.runs()),
      thread_([this] { KeepSending(); }) {}

Relay::~Relay() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
    if (socket_ >= 0) shutdown(socket_, SHUT_RDWR);
  }
  stop_.Ring();
  interrupted_.NotifyAll();
  thread_.join();
}

void Relay::Retry() {
  const MutexLock lock(mutex_);
  must_retry_ = true;
  if (link_.state != RelayState::kConnected) link_.state = RelayState::kConnecting;
  link_.problem.clear();
  interrupted_.NotifyAll();
  subscription_.doorbell().Ring();
}

Relay::Link Relay::link() const {
  const MutexLock lock(mutex_);
  return link_;
}

std::string Relay::FailureOf(RunId run) const {
  const MutexLock lock(mutex_);
  const auto found = failures_.find(run);
  return found == failures_.end() ? "" : found->second;
}

void Relay::KeepSending() {
  NameThisThread("relay");
  for (auto pause = kFirstPause; AwaitWork();) {
    try {
      ConnectAndSend();
      Report(RelayState::kIdle);
      pause = kFirstPause;
    } catch (const std::exception& error) {
      Report(RelayState::kDown, error.what());
      Pause(pause);
      pause = std::min(2 * pause, kLongestPause);
    }
  }
}

bool Relay::AwaitWork() {
  while (true) {
    UpdateOwed();
    {
      const MutexLock lock(mutex_);
      if (stopping_) return false;
      if (must_retry_ || !owed_.empty()) {
        if (std::exchange(must_retry_, false)) retry_at_ = {};
        if (link_.state != RelayState::kDown) link_.state = RelayState::kConnecting;
        return true;
      }
    }
    AwaitEvents(subscription_.doorbell().fd(), POLLIN, NextRetry(), stop_.fd());
  }
}

void Relay::Pause(Clock::duration duration) {
  const Clock::time_point deadline = Clock::now() + duration;
  const MutexLock lock(mutex_);
  while (!stopping_ && !must_retry_ && Clock::now() < deadline) interrupted_.WaitUntil(mutex_, deadline);
}

void Relay::ConnectAndSend() {
  const std::optional<Route> route = deliveries_.RouteTo(address_);
  if (!route)
    Fail("there is no token for {0}; 'shaderlog relay --address {0}' gives the daemon one", address_);
  Channel channel = Dial(*route, Access::kWrite, stop_.fd()).channel;
  LimitStalls(channel.socket());
  const auto publish = [this](int socket) {
    const MutexLock lock(mutex_);
    socket_ = socket;
  };
  bool has_failed_run = false;
  Uplink uplink(store_, deliveries_, channel,
                {.on_progress = [this](RunId run) { NoteProgress(run); },
                 .on_failure =
                     [&](RunId run, const std::string& reason) {
                       has_failed_run = true;
                       SetAside(run, reason);
                     }});
  publish(channel.socket().get());
  try {
    SendUntilDone(uplink, *route);
  } catch (const std::exception& error) {
    publish(-1);
    const bool is_gone = dynamic_cast<const Disconnected*>(&error) != nullptr;
    if (is_gone && has_failed_run) return;  // An older server hangs up after each refusal.
    Fail("lost the connection to the server at {}{}{}", address_, is_gone ? "" : ": ",
         is_gone ? "" : error.what());
  }
  publish(-1);
}

void Relay::SendUntilDone(Uplink& uplink, const Route& route) {
  while (true) {
    UpdateOwed();
    if (!ConfirmConnected(route)) return;
    bool is_busy = false;
    for (const RunId run : std::vector(owed_.begin(), owed_.end())) {
      if (set_aside_.contains(run)) continue;
      const RunPointer stored = store_.runs().Find(run);
      if (stored && deliveries_.IsOwed(*stored)) {
        is_busy |= uplink.SendSome(stored);
      } else {
        uplink.Drop(run);
        Forget(run);
        is_busy = true;
      }
    }
    if (owed_.empty()) return;
    if (!is_busy) uplink.Listen(NextRetry(), subscription_.doorbell().fd());
  }
}

bool Relay::ConfirmConnected(const Route& route) {
  const MutexLock lock(mutex_);
  if (stopping_ || deliveries_.RouteTo(address_) != route) return false;
  if (std::exchange(must_retry_, false)) retry_at_ = {};
  link_.state = RelayState::kConnected;
  link_.problem.clear();
  return true;
}

void Relay::UpdateOwed() {
  subscription_.doorbell().Clear();
  const Snapshot snapshot = store_.runs().Read(change_);
  change_ = snapshot.change;
  for (const RunPointer& stored : snapshot.runs) {
    const Run& run = stored->run;
    if (run.identity.relay_to == address_ && deliveries_.IsOwed(*stored) && !set_aside_.contains(run.id))
      owed_.insert(run.id);
  }
  if (Clock::now() < NextRetry()) return;
  const auto next = set_aside_.upper_bound(last_retried_);
  last_retried_ = next == set_aside_.end() ? *set_aside_.begin() : *next;
  owed_.insert(set_aside_.extract(last_retried_));
}

void Relay::Forget(RunId run) {
  owed_.erase(run);
  logged_runs_.erase(run);
  const MutexLock lock(mutex_);
  failures_.erase(run);
}

void Relay::NoteProgress(RunId run) {
  const MutexLock lock(mutex_);
  ++link_.receipts;
  failures_.erase(run);
}

void Relay::SetAside(RunId run, const std::string& reason) {
  owed_.erase(run);
  set_aside_.insert(run);
  // The pause holds for all that are set aside, since a full disk on the server would fail each in turn.
  retry_at_ = Clock::now() + kLongestPause;
  const std::string problem =
      fmt::format("can't send run {} to {}: {}", static_cast<uint64_t>(run), address_, reason);
  if (logged_runs_.insert(run).second) LogWarning("{}", problem);
  const MutexLock lock(mutex_);
  failures_[run] = problem;
}

void Relay::Report(RelayState state, const std::string& problem) {
  const MutexLock lock(mutex_);
  if (must_retry_ || stopping_) return;  // The outcome is out of date.
  link_.state = state;
  link_.problem = problem;
  if (problem != logged_problem_ && !problem.empty()) LogWarning("{}", problem);
  logged_problem_ = problem;
}

}  // namespace shaderlog::daemon
