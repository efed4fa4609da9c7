#pragma once

#include <string>
#include <vector>

#include "lib/client/client.h"
#include "viewer-cli/launch/supervisor.h"

namespace shaderlog::cli {

// Returns the runs of a launch, once the daemon has ended those whose processes are dead or dying. Those
// that a signal is known to have ended are stored with it.
std::vector<Run> SettleRuns(client::Client& client, const std::string& launch, const ProgramEnd& program);

}  // namespace shaderlog::cli
