#include "daemon/relay/relays.h"

#include <algorithm>

namespace shaderlog::daemon {

Relays::Relays(const Store& store) : store_(store), deliveries_(store) {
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
  const std::lock_guard lock(mutex_);
  RelayTo(address);
}

void Relays::Use(const Route& route) {
  const std::lock_guard lock(mutex_);
  Relay& relay = RelayTo(route.address);
  deliveries_.Set(route);
  relay.Retry();
}

void Relays::Retry(const std::string& address) {
  const std::lock_guard lock(mutex_);
  for (auto& [its_address, relay] : relays_) {
    if (address.empty() || its_address == address) relay.Retry();
  }
}

void Relays::Forget(const std::string& address) {
  const std::lock_guard lock(mutex_);
  if (relays_.erase(address) == 0) Fail("nothing is relayed to {}", address);
  for (const RunPointer& stored : store_.runs().Read().runs) {
    if (stored->run.identity.relay_to == address && IsOwed(*stored))
      deliveries_.Set(stored->run.id, {.is_over = true});
  }
  deliveries_.ForgetRoute(address);
}

std::vector<RelayReport> Relays::Report(const std::string& launch) const {
  std::vector<RelayReport> reports;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [address, relay] : relays_) reports.push_back({address, relay.link()});
  }
  if (reports.empty()) return reports;
  for (const RunPointer& stored : store_.runs().Read().runs) {
    const Run& run = stored->run;
    const auto report = std::ranges::find(reports, run.identity.relay_to, &RelayReport::address);
    if (report == reports.end() || stored->relayed || (!launch.empty() && run.identity.launch != launch))
      continue;
    const Delivery delivery = deliveries_.Of(run.id);
    if (!launch.empty() && delivery.server_id != 0) report->server_ids[run.id] = delivery.server_id;
    if (delivery.is_over) continue;
    ++report->runs;
    report->ended_runs += stored->running() ? 0 : 1;
    report->records += run.records - std::min(run.records, delivery.records);
  }
  return reports;
}

bool Relays::HasBacklog() const {
  return std::ranges::any_of(Report(), [](const RelayReport& report) { return report.runs != 0; });
}

}  // namespace shaderlog::daemon
