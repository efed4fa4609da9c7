#include "viewer-cli/client/relaying.h"

#include <algorithm>
#include <thread>

#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kOpeningTimeout = 1s;
constexpr auto kClosingTimeout = 10s;  // For a sign that the server takes anything.
constexpr Clock::duration kLongestPause = 100ms;

}  // namespace

std::string DescribeBacklog(const RelayStatus& status) {
  if (status.runs == 0) return "nothing";
  return fmt::format("{} of {}", Counted(status.records, "record"), Counted(status.runs, "run"));
}

RawJson AsJson(const RelayStatus& status) {
  JsonObject object;
  object.Add("address", status.address)
      .Add("state", kRelayStateNames[status.state])
      .Add("runs", status.runs)
      .Add("records", status.records)
      .AddUnlessEmpty("problem", status.problem);
  return object.Finish();
}

std::vector<RelayStatus> WatchRelays(Client& client, const RelayRequest& request,
                                     const std::function<bool(const std::vector<RelayStatus>&)>& is_over) {
  std::vector<RelayStatus> relays = client.Ask<RelayStatus>(request);
  for (const Clock::time_point start = Clock::now(); !is_over(relays);) {
    const Clock::duration waited = Clock::now() - start;
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 1ms, kLongestPause));
    relays = client.Ask<RelayStatus>(RelayRequest{.launch = request.launch});
    uint64_t records = 0;
    for (const RelayStatus& relay : relays) records += relay.records;
    if (waited > 1s) ShowUntilNextOutput(fmt::format("{} to relay", Counted(records, "record")));
  }
  EraseShownLine();
  return relays;
}

Handover::Handover(std::string address) : address_(std::move(address)) {
  try {
    route_ = FindRoute(address_, Access::kWrite);
  } catch (const NoToken& error) {
    no_token_ = error.what();
  }
}

RelayRequest Handover::Opening(Client& client) const {
  if (route_) return {.route = route_};
  if (std::ranges::count(client.Ask<RelayStatus>(RelayRequest{}), address_, &RelayStatus::address) == 0)
    throw NoToken(no_token_);
  return {.retry = address_};
}

void Handover::Begin(Client& client) {
  const RelayStatus status = Await(client, "", kOpeningTimeout, [](const RelayStatus& now) {
    return now.state != RelayState::kConnecting;
  });
  if (status.state != RelayState::kDown) return;
  said_ = status.problem;
  PrintNotice(said_ + ". Records wait on this machine meanwhile");
}

bool Handover::Finish(Client& client, const std::string& launch) {
  const RelayStatus status =
      Await(client, launch, kClosingTimeout, [](const RelayStatus& now) { return now.ended_runs == 0; });
  if (status.ended_runs == 0) {
    for (const auto& [here, there] : status.server_ids)
      PrintNotice(fmt::format("run {} is run {} at {}", static_cast<uint64_t>(here), there, address_));
    return true;
  }
  if (status.problem != said_ && !status.problem.empty()) PrintNotice(status.problem);
  PrintNotice(
      fmt::format("yet to reach {}: {}. The daemon keeps trying; 'shaderlog relay --wait' waits for it",
                  address_, DescribeBacklog(status)));
  return false;
}

RelayStatus Handover::Await(Client& client, const std::string& launch, Clock::duration patience,
                            const std::function<bool(const RelayStatus&)>& is_over) {
  RelayRequest request = Opening(client);
  request.launch = launch;
  RelayStatus status;
  Clock::time_point deadline = Clock::now() + patience;
  WatchRelays(client, request, [&](const std::vector<RelayStatus>& relays) {
    const auto found = std::ranges::find(relays, address_, &RelayStatus::address);
    if (found == relays.end()) Fail("the daemon was told to forget {}", address_);
    if (found->receipts != status.receipts) deadline = Clock::now() + patience;
    status = *found;
    return is_over(status) || status.state == RelayState::kDown || Clock::now() >= deadline;
  });
  return status;
}

}  // namespace shaderlog::cli
