// Asks this machine's daemon to relay runs to a server, and follows how that goes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/client/client.h"

namespace shaderlog::client {

// Returns what is still to be sent: "1,536 records of 2 runs", or "nothing".
std::string DescribeBacklog(const RelayStatus& status);

// Sends the request, and then polls the status of the relays until `is_over` returns true for it. The polls
// repeat only the request's `launch`. Returns the last status.
std::vector<RelayStatus> PollRelays(Client& client, const RelayRequest& request,
                                    const std::function<bool(const std::vector<RelayStatus>&)>& is_over);

// Hands the route to one server over to the local daemon, and waits for the daemon to use it. It reports
// problems and outcomes as notices to the client's listener.
class RelayHandoff {
 public:
  // Finds this machine's token for writing. Throws a UsageError if the token is invalid.
  explicit RelayHandoff(std::string address);

  // Returns the request that makes the daemon connect now. It includes the token if this machine has one.
  // Throws NoToken if there is no token and the daemon doesn't already know the server.
  RelayRequest ConnectRequest(Client& client) const;

  // Call this before a launch. It waits briefly for the link, and gives a notice if the link is down.
  void CheckLink(Client& client);
  // Waits until the server has every ended run of the launch, and gives a notice with each run's id there. If
  // the link goes down or the server stops taking records, it gives a notice of what is left and returns
  // false.
  bool AwaitDelivery(Client& client, const std::string& launch);

 private:
  // Polls until `is_over`, until the link is down, or until the server has acknowledged nothing for
  // `timeout`.
  RelayStatus Await(Client& client, const std::string& launch, Clock::duration timeout,
                    const std::function<bool(const RelayStatus&)>& is_over);

  std::string address_;
  std::optional<Route> route_;
  std::string no_token_;  // The message of the NoToken error, if there is no route.
  std::string reported_problem_;
};

}  // namespace shaderlog::client
