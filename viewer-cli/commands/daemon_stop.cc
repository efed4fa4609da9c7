#include "lib/client/daemon_launch.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {
namespace {

class DaemonStopCommand : public Subcommand {
 public:
  int Execute(const Endpoints& endpoints) override {
    endpoints.RequireLocal("daemon stop");
    if (std::optional<Client> client = client::ConnectIfRunning(endpoints, TerminalListener())) {
      client->Send(StopRequest{});
      client->AwaitHangUp();
    } else {
      PrintNotice("no daemon is running at " + endpoints.socket());
    }
    return 0;
  }
};

}  // namespace

const SubcommandInfo kDaemonStopCommand{
    "daemon stop", "'daemon stop' ends the daemon; its records stay on disk", "shaderlog daemon stop",
    Make<DaemonStopCommand>,
    "Ends the daemon, and returns once its socket and its store are free. The records stay on disk, and "
    "the next command that needs a daemon starts one."};

}  // namespace shaderlog::cli
