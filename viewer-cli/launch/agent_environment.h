#pragma once

#include <string>

#include "lib/config/agent_options.h"

namespace shaderlog::cli {

// Names the runs of one launch.
std::string NewLaunchId();

// The folder with the layer's manifest. Throws if the installation lacks it.
std::string LayerFolder();

// Changes this process's environment, so that the programs it starts load the layer with these options.
// Call it before starting threads.
void EnableAgent(const AgentOptions& options);

}  // namespace shaderlog::cli
