#pragma once

#include <span>
#include <string>

#include "viewer-cli/client/client.h"

namespace shaderlog::cli {

// Why these runs, all those of one launch, logged nothing, and what to do about it.
std::string ExplainSilence(Client& client, std::span<const Run> runs, const Probes& probes = {});

}  // namespace shaderlog::cli
