#include <unistd.h>

#include "base/units.h"
#include "viewer-cli/client/client.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

std::string AsJson(const DaemonStatus& status) {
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
      .Add("max_bytes", status.max_bytes);
  return object.Finish().text;
}

std::string AsText(const DaemonStatus& status) {
  return fmt::format(
      "daemon   running since {}, pid {}, version {}\n"
      "socket   {}\n"
      "clients  {}, {}\n"
      "store    {}\n"
      "holds    {}, {}, in {} of at most {}",
      LocalTime(status.started), status.pid, Printable(status.software), Printable(status.socket),
      Counted(status.agents, "agent"), Counted(status.viewers, "viewer"), Printable(status.data_dir),
      Counted(status.runs, "run"), Counted(status.records, "record"), FormatSize(status.store_bytes),
      FormatSize(status.max_bytes));
}

class StatusCommand : public Subcommand {
 public:
  Syntax Declare() override { return {{ListingFormatFlag(json_)}}; }

  int Execute(const Places& places) override {
    std::optional<Client> client = Client::Connect(places.socket());
    Output out(STDOUT_FILENO);
    if (client) {
      const auto status = client->AskOne<DaemonStatus>(StatusRequest{});
      out.text() = json_ ? AsJson(status) : AsText(status);
    } else if (json_) {
      JsonObject object;
      object.Add("running", false).Add("socket", places.socket());
      out.text() = object.Finish().text;
    } else {
      out.text() = "daemon   not running\nsocket   " + Printable(places.socket());
    }
    out.text() += '\n';
    out.Flush();
    return client ? 0 : 1;
  }

 private:
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kStatusCommand{"status", "Describe the daemon and its store; exit 1 if none is running",
                                    "shaderlog status -o json", Make<StatusCommand>};

}  // namespace shaderlog::cli
