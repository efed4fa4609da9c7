#pragma once

#include <string>

#include "lib/config/agent_options.h"

namespace shaderlog::cli {

// Returns a random id, which all the runs of one launch share.
std::string NewLaunchId();

// Changes this process's environment, so that the programs it starts load the layer with these options.
// `report_path` names the launch report, if there is one. Call it before starting threads.
void EnableAgent(const AgentOptions& options, const std::string& report_path = "");

}  // namespace shaderlog::cli
