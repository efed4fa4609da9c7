#include "daemon/relay/relays.h"

#include <algorithm>

namespace shaderlog::daemon {

Relays::Relays(const Store& store) : store_(store), deliveries_(store) {
  const MutexLock lock(mutex_);
  for (const std::string& address : deliveries_.Addresses()) RelayTo(address);
  for (const RunPointer& stored : store.runs().Read().runs) {
    if (IsOwed(*stored)) RelayTo(stored->run.identity.relay_to);
  }
}

Relay& Relays::RelayTo(const std::string& address) {
  if (HostPort::ParseServer(address).ToString() != address) Fail<UsageError>("'{}' isn't HOST:PORT", address);
  return relays_.try_emplace(address, store_, deliveries_, address).first->second;
}

void Relays::Expect(const std::string& address) {
  const MutexLock lock(mutex_);
  RelayTo(address);
}

void Relays::Use(const Route& route) {
  const MutexLock lock(mutex_);
  Relay& relay = RelayTo(route.address);
  deliveries_.Set(route);
  relay.Retry();
}

void Relays::Retry(const std::string& address) {
  const MutexLock lock(mutex_);
  for (auto& [its_address, relay] : relays_) {
    if (address.empty() || its_address == address) relay.Retry();
  }
}

void Relays::Forget(const std::string& address) {
  const MutexLock lock(mutex_);
  if (relays_.erase(address) == 0) Fail("nothing is relayed to {}", address);
  for (const RunPointer& stored : store_.runs().Read().runs) {
    if (stored->run.identity.relay_to == address && IsOwed(*stored))
      deliveries_.Set(stored->run.id, {.is_over = true});
  }
  deliveries_.ForgetRoute(address);
}

std::vector<RelayStatus> Relays::Statuses(const std::string& launch) const {
  std::vector<RelayStatus> statuses;
  const MutexLock lock(mutex_);
  for (const auto& [address, relay] : relays_) {
    const Relay::Link link = relay.link();
    statuses.push_back({.address = address,
                        .state = link.state,
                        .problem = link.problem,
                        .receipts = link.receipts,
                        .withholds_modules = deliveries_.WithholdsModules(address)});
  }
  if (statuses.empty()) return statuses;
  for (const RunPointer& stored : store_.runs().Read().runs) {
    const Run& run = stored->run;
    const auto status = std::ranges::find(statuses, run.identity.relay_to, &RelayStatus::address);
    if (status == statuses.end() || stored->relayed || (!launch.empty() && run.identity.launch != launch))
      continue;
    const Delivery delivery = deliveries_.Of(run.id);
    if (!launch.empty() && delivery.server_id != 0) status->server_ids[run.id] = delivery.server_id;
    if (delivery.is_over) continue;
    ++status->runs;
    status->ended_runs += stored->running() ? 0 : 1;
    status->records += run.records - std::min(run.records, delivery.records);
    if (!status->problem.empty()) continue;
    status->problem = relays_.at(status->address).FailureOf(run.id);
    if (!launch.empty() && !status->problem.empty()) status->state = RelayState::kDown;
  }
  return statuses;
}

bool Relays::HasBacklog() const {
  return std::ranges::any_of(Statuses(), [](const RelayStatus& status) { return status.runs != 0; });
}

}  // namespace shaderlog::daemon
