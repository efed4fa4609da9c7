#include "lib/client/relay.h"

#include <algorithm>
#include <thread>

#include "lib/base/text.h"

namespace shaderlog::client {
namespace {

using namespace std::chrono_literals;

constexpr auto kLinkTimeout = 1s;
constexpr auto kDeliveryTimeout = 10s;  // Since the server last acknowledged anything.
constexpr Clock::duration kLongestPause = 100ms;

}  // namespace

std::string DescribeBacklog(const RelayStatus& status) {
  if (status.runs == 0) return "nothing";
  return fmt::format("{} of {}", Counted(status.records, "record"), Counted(status.runs, "run"));
}

std::vector<RelayStatus> PollRelays(Client& client, const RelayRequest& request,
                                    const std::function<bool(const std::vector<RelayStatus>&)>& is_over) {
  std::vector<RelayStatus> relays = client.Ask<RelayStatus>(request);
  for (const Clock::time_point start = Clock::now(); !is_over(relays);) {
    const Clock::duration waited = Clock::now() - start;
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 1ms, kLongestPause));
    relays = client.Ask<RelayStatus>(RelayRequest{.launch = request.launch});
    uint64_t records = 0;
    for (const RelayStatus& relay : relays) records += relay.records;
    if (waited > 1s) client.listener().OnRelayProgress(records);
  }
  client.listener().OnProgressEnd();
  return relays;
}

RelayHandoff::RelayHandoff(std::string address) : address_(std::move(address)) {
  try {
    route_ = FindRoute(address_, Access::kWrite);
  } catch (const NoToken& error) {
    no_token_ = error.what();
  }
}

RelayRequest RelayHandoff::ConnectRequest(Client& client) const {
  if (route_) return {.route = route_};
  if (std::ranges::count(client.Ask<RelayStatus>(RelayRequest{}), address_, &RelayStatus::address) == 0)
    throw NoToken(no_token_);
  return {.retry = address_};
}

void RelayHandoff::CheckLink(Client& client) {
  const RelayStatus status = Await(
      client, "", kLinkTimeout, [](const RelayStatus& now) { return now.state != RelayState::kConnecting; });
  if (status.state != RelayState::kDown) return;
  reported_problem_ = status.problem;
  client.listener().OnNotice(reported_problem_ + ". Records wait on this machine meanwhile");
}

bool RelayHandoff::AwaitDelivery(Client& client, const std::string& launch) {
  const RelayStatus status =
      Await(client, launch, kDeliveryTimeout, [](const RelayStatus& now) { return now.ended_runs == 0; });
  if (status.ended_runs == 0) {
    for (const auto& [here, there] : status.server_ids)
      client.listener().OnNotice(
          fmt::format("run {} is run {} at {}", static_cast<uint64_t>(here), there, address_));
    return true;
  }
  if (status.problem != reported_problem_ && !status.problem.empty())
    client.listener().OnNotice(status.problem);
  client.listener().OnNotice(
      fmt::format("yet to reach {}: {}. The daemon keeps trying; 'shaderlog relay --wait' waits for it",
                  address_, DescribeBacklog(status)));
  return false;
}

RelayStatus RelayHandoff::Await(Client& client, const std::string& launch, Clock::duration timeout,
                                const std::function<bool(const RelayStatus&)>& is_over) {
  RelayRequest request = ConnectRequest(client);
  request.launch = launch;
  RelayStatus status;
  Clock::time_point deadline = Clock::now() + timeout;
  PollRelays(client, request, [&](const std::vector<RelayStatus>& relays) {
    const auto found = std::ranges::find(relays, address_, &RelayStatus::address);
    if (found == relays.end()) Fail("the daemon was told to forget {}", address_);
    if (found->receipts != status.receipts) deadline = Clock::now() + timeout;
    status = *found;
    return is_over(status) || status.state == RelayState::kDown || Clock::now() >= deadline;
  });
  return status;
}

}  // namespace shaderlog::client
