// Sees to it that this machine's daemon sends runs on to a server, and tells the user how that goes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "viewer-cli/client/client.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

// "2 runs with 1,536 records", or "nothing".
std::string DescribeBacklog(const RelayStatus& status);
RawJson AsJson(const RelayStatus& status);

// Sends the request, then asks again, with its launch alone, until `is_over` says so of the answers.
std::vector<RelayStatus> WatchRelays(Client& client, const RelayRequest& request,
                                     const std::function<bool(const std::vector<RelayStatus>&)>& is_over);

// The way to one server.
class Handover {
 public:
  // Finds the token for writing. Throws a UsageError if it is unfit.
  explicit Handover(std::string address);

  // What gives the daemon the token, if there is one here, and has it connect now. Throws NoToken if it has
  // never heard of the server either.
  RelayRequest Opening(Client& client) const;

  // Before a launch: says what is wrong with the link, if that shows within a moment.
  void Begin(Client& client);
  // Waits, for as long as the server takes them, until it has the launch's ended runs. Says what they are
  // called there, or else what is left, and returns false.
  bool Finish(Client& client, const std::string& launch);

 private:
  // It returns early if the link is down.
  RelayStatus Await(Client& client, const std::string& launch, Clock::duration patience,
                    const std::function<bool(const RelayStatus&)>& is_over);

  std::string address_;
  std::optional<Route> route_;
  std::string no_token_;  // What to say if that matters.
  std::string said_;
};

}  // namespace shaderlog::cli
