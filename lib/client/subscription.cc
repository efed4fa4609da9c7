#include "lib/client/subscription.h"

#include <poll.h>

#include <algorithm>

namespace shaderlog::client {
namespace {

constexpr auto kReconnectInterval = std::chrono::milliseconds(100);
constexpr auto kRedialInterval = std::chrono::milliseconds(1000);

}  // namespace

Subscription::Subscription(Endpoint endpoint, TailRequest request, std::optional<Client> client,
                           Listener& listener)
    : endpoint_(std::move(endpoint)),
      request_(std::move(request)),
      client_(std::move(client)),
      listener_(listener) {
  if (client_) Subscribe();
}

std::optional<Reply> Subscription::Receive(Clock::time_point deadline, int wake) {
  while (true) {
    try {
      if (client_) {
        std::optional<Reply> reply = client_->Receive(deadline, wake);
        if (reply) Track(*reply);
        return reply;
      }
    } catch (const DaemonGone&) {
      client_.reset();
      listener_.OnNotice("lost the daemon; waiting for it to come back");
    }
    pollfd woken{wake, POLLIN};
    const Clock::time_point retry =
        Clock::now() + (std::holds_alternative<Route>(endpoint_) ? kRedialInterval : kReconnectInterval);
    if (poll(&woken, 1, PollTimeout(std::min(retry, deadline))) > 0 || deadline < retry) return std::nullopt;
    Reconnect();
  }
}

void Subscription::Skip() {
  if (!client_ || skipping_) return;
  skipping_ = true;
  client_->Send(keeps_errors_ ? TailControl::kSkipKeeping : TailControl::kSkip);
}

void Subscription::Finish() {
  if (client_ && client_->DaemonHungUp()) client_.reset();
  if (!client_) Reconnect();
  if (client_) client_->Send(TailControl::kFinish);
}

std::optional<Reply> Subscription::Next() {
  if (!client_) throw DaemonGone();
  std::optional<Reply> reply = client_->Next();
  if (reply) Track(*reply);
  return reply;
}

void Subscription::Subscribe() {
  store_ = client_->store();
  skipping_ = false;
  keeps_errors_ = client_->Understands(TailControl::kSkipKeeping);
  client_->Send(request_);
}

void Subscription::Reconnect() {
  try {
    client_ = Client::Connect(endpoint_, listener_);
  } catch (const Unresponsive&) {
    return;
  }
  if (!client_) return;
  if (store_ && store_ != client_->store()) {
    listener_.OnNotice("reconnected to a daemon with another store; following that from its start");
    request_.after = 0;
  } else {
    listener_.OnNotice("reconnected to the daemon");
  }
  Subscribe();
}

void Subscription::Track(const Reply& reply) {
  if (const auto* records = std::get_if<Records>(&reply); records != nullptr && !records->positions.empty()) {
    request_.after = records->positions.back();
  } else if (const auto* position = std::get_if<Position>(&reply)) {
    request_.after = position->value;
  } else if (std::holds_alternative<Count>(reply)) {
    skipping_ = false;
  }
}

}  // namespace shaderlog::client
