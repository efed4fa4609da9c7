#include "viewer-cli/commands/relay.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "lib/client/relay.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

class RelayCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {{Switch("--wait", "Wait, through any outage, until every run that has ended has arrived", wait_),
             Switch("--forget", "Give up on the server at --address: drop its token, and send it no more",
                    forget_),
             Switch("--no-modules",
                    "From now on, send the server at --address no SPIR-V, which can hold source code",
                    no_modules_),
             Switch("--modules", "Undo --no-modules", modules_), ListingFormatFlag(json_)}};
  }

  int Execute(const Endpoints& endpoints) override {
    address_ = endpoints.address();
    if (forget_ && wait_) Fail<UsageError>("--forget leaves nothing to --wait for");
    if (forget_ && !address_) Fail<UsageError>("--forget needs the server's --address");
    if (no_modules_ && modules_) Fail<UsageError>("--modules contradicts --no-modules");
    if ((no_modules_ || modules_) && (!address_ || forget_))
      Fail<UsageError>("--{}modules needs the --address of a server to send to", no_modules_ ? "no-" : "");
    std::optional<client::RelayHandoff> handoff;
    if (address_ && !forget_) handoff.emplace(*address_);
    Client client = ConnectOrLaunch(endpoints.Local());
    if (forget_) {
      client.Ask<RelayStatus>(RelayRequest{.forget = *address_});
      PrintNotice(fmt::format("forgot {}; the runs that hadn't reached it stay on this machine", *address_));
      return 0;
    }
    RelayRequest request = handoff ? handoff->ConnectRequest(client) : RelayRequest{.retry = "*"};
    if (no_modules_) request.withhold_modules = *address_;
    if (modules_) request.send_modules = *address_;
    return List(
        client::PollRelays(client, request, [this](const auto& relays) { return AreSettled(relays); }));
  }

 private:
  bool IsChosen(const RelayStatus& relay) const { return !address_ || relay.address == address_; }

  bool AreSettled(const std::vector<RelayStatus>& relays) {
    bool are_settled = true;
    for (const RelayStatus& relay : relays) {
      if (!IsChosen(relay)) continue;
      if (!relay.problem.empty() && !printed_.contains(relay.problem)) PrintNotice(relay.problem);
      printed_.insert(relay.problem);
      are_settled &= wait_ ? relay.ended_runs == 0 : relay.state != RelayState::kConnecting;
    }
    return are_settled;
  }

  int List(const std::vector<RelayStatus>& relays) const {
    if (relays.empty())
      PrintNotice("this machine relays to no server; 'shaderlog run --address HOST:PORT' does");
    Output out(STDOUT_FILENO);
    Listing listing(out, {{"SERVER"}, {"LINK"}, {"TO SEND"}});
    bool has_problem = false;
    for (const RelayStatus& relay : relays) {
      if (!IsChosen(relay)) continue;
      has_problem |= relay.state == RelayState::kDown || !relay.problem.empty();
      if (relay.withholds_modules) PrintNotice(fmt::format("{} is sent no modules", relay.address));
      if (json_) {
        listing.Add(RelayAsJson(relay));
      } else {
        listing.Add(
            {relay.address, std::string(kRelayStateNames[relay.state]), client::DescribeBacklog(relay)});
      }
    }
    listing.Flush();
    return has_problem && !wait_ ? 1 : 0;
  }

  std::optional<std::string> address_;
  bool wait_ = false;
  bool forget_ = false;
  bool no_modules_ = false;
  bool modules_ = false;
  bool json_ = false;
  std::set<std::string> printed_;
};

}  // namespace

RawJson RelayAsJson(const RelayStatus& status) {
  JsonObject object;
  object.Add("address", status.address)
      .Add("state", kRelayStateNames[status.state])
      .Add("runs", status.runs)
      .Add("records", status.records)
      .Add("modules", !status.withholds_modules)
      .AddUnlessEmpty("problem", status.problem);
  return object.Finish();
}

const SubcommandInfo kRelayCommand{
    "relay", "Try the links to servers now, and show what has yet to reach them",
    "shaderlog relay\n"
    "shaderlog relay --wait\n"
    "shaderlog relay --forget --address logs.example:7243",
    Make<RelayCommand>,
    "The local daemon sends runs on to the server that --address names, and keeps them while that server "
    "is out of reach. This command tries each such link now, and shows its state and its backlog."};

}  // namespace shaderlog::cli
