#pragma once

#include <vector>

#include "viewer-cli/client/client.h"

namespace shaderlog::cli {

// Replaces "--run last" with the run that is last now, so that it means the same after a reconnection.
// Returns false if there is no run.
bool PinLastRun(Client& client, std::vector<FilterTerm>& filter);

}  // namespace shaderlog::cli
