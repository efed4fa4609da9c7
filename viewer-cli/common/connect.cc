#include "viewer-cli/common/connect.h"

#include "lib/client/daemon_launch.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {

std::optional<Client> Connect(const client::Endpoint& endpoint) {
  return Client::Connect(endpoint, TerminalListener());
}

Client ConnectOrLaunch(const client::Endpoints& endpoints) {
  return client::ConnectOrLaunch(endpoints, InstalledPath("shaderlogd"), TerminalListener());
}

}  // namespace shaderlog::cli
