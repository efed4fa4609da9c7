#include <unistd.h>

#include "lib/base/units.h"
#include "lib/client/daemon_launch.h"
#include "lib/client/relay.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/relay.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {
namespace {

std::string AsJson(const DaemonStatus& status, const std::vector<RelayStatus>& relays) {
  JsonObject object;
  object.Add("running", true)
      .Add("pid", status.pid)
      .Add("version", status.software)
      .Add("started", FormatTime(status.started))
      .Add("socket", status.socket)
      .Add("data_dir", status.data_dir)
      .Add("agents", status.agents)
      .Add("viewers", status.viewers)
      .Add("runs", status.runs)
      .Add("records", status.records)
      .Add("store_bytes", status.store_bytes)
      .Add("max_bytes", status.max_bytes)
      .AddUnlessEmpty("store_problem", status.store_problem)
      .AddUnlessEmpty("config", status.config)
      .AddUnlessEmpty("listen", status.listen)
      .AddUnlessEmpty("senders", status.relays);
  std::vector<RawJson> objects;
  objects.reserve(relays.size());
  for (const RelayStatus& relay : relays) objects.push_back(RelayAsJson(relay));
  if (!objects.empty()) object.Add("relays", objects);
  return object.Finish().text;
}

std::string AsText(const DaemonStatus& status, const std::vector<RelayStatus>& relays) {
  std::string text = fmt::format(
      "daemon   running since {}, pid {}, version {}\n"
      "socket   {}\n"
      "clients  {}, {}\n"
      "store    {}\n"
      "holds    {}, {}, in {} of at most {}",
      LocalTime(status.started), status.pid, Printable(status.software), Printable(status.socket),
      Counted(status.agents, "agent"), Counted(status.viewers, "viewer"), Printable(status.data_dir),
      Counted(status.runs, "run"), Counted(status.records, "record"), FormatSize(status.store_bytes),
      FormatSize(status.max_bytes));
  if (!status.store_problem.empty()) text += "\nproblem  " + Printable(status.store_problem);
  if (!status.config.empty()) text += "\nconfig   " + Printable(status.config);
  if (!status.listen.empty())
    text +=
        fmt::format("\nlistens  on {}, to {}", Printable(status.listen), Counted(status.relays, "sender"));
  for (const RelayStatus& relay : relays) {
    text += fmt::format("\nrelays   to {}: {}, {} to send", relay.address, kRelayStateNames[relay.state],
                        client::DescribeBacklog(relay));
    if (!relay.problem.empty()) text += "\n         " + Printable(relay.problem);
  }
  return text;
}

class StatusCommand : public Subcommand {
 public:
  Syntax Declare() override { return {{ListingFormatFlag(json_)}}; }

  int Execute(const Endpoints& endpoints) override {
    if (!endpoints.reads_server()) return Describe(endpoints);
    // If the server can't be read, fall back on the local daemon. A machine that only sends has no token for
    // reading, and one whose link is down has a backlog to show.
    try {
      return Describe(endpoints);
    } catch (const NoToken&) {
      PrintNotice(fmt::format("there is no token for reading at {}, so this is this machine's own daemon",
                              endpoints.address().value()));
      return Describe(endpoints.Local());
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      std::optional<Client> client = Connect(endpoints.socket());
      if (!client || client->Ask<RelayStatus>(RelayRequest{}).empty()) throw;
      PrintNotice(fmt::format("{}. This is this machine's own daemon", error.what()));
      Describe(endpoints.Local());
      return 1;
    }
  }

 private:
  int Describe(const Endpoints& endpoints) const {
    std::optional<Client> client = endpoints.reads_server()
                                       ? Connect(endpoints.endpoint())
                                       : client::ConnectIfRunning(endpoints, TerminalListener());
    Output out(STDOUT_FILENO);
    if (client) {
      const auto status = client->AskOne<DaemonStatus>(StatusRequest{});
      std::vector<RelayStatus> relays;
      if (!endpoints.reads_server()) relays = client->Ask<RelayStatus>(RelayRequest{});
      out.text() = json_ ? AsJson(status, relays) : AsText(status, relays);
    } else if (json_) {
      JsonObject object;
      object.Add("running", false).Add("socket", endpoints.socket());
      out.text() = object.Finish().text;
    } else {
      out.text() = "daemon   not running\nsocket   " + Printable(endpoints.socket());
    }
    out.text() += '\n';
    out.Flush();
    return client ? 0 : 1;
  }

  bool json_ = false;
};

}  // namespace

const SubcommandInfo kStatusCommand{
    "status", "Describe the daemon and its store; exit 1 if none is running", "shaderlog status -o json",
    Make<StatusCommand>,
    "Prints the daemon's process, socket and data folder, and the size of its store. Unlike the other "
    "commands, it never starts a daemon. If none is running, it exits 1."};

}  // namespace shaderlog::cli
