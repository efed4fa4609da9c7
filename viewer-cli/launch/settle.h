#pragma once

#include <string>
#include <vector>

#include "lib/client/client.h"

namespace shaderlog::cli {

// Returns the runs of a launch, once the daemon has ended those whose processes are dead or dying.
std::vector<Run> SettleRuns(client::Client& client, const std::string& launch);

}  // namespace shaderlog::cli
