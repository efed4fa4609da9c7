#pragma once

#include <span>

#include "lib/client/client.h"

namespace shaderlog::cli {

// Has the daemon give a notice for each name in a capture filter that these runs don't know.
void CheckNames(client::Client& client, std::span<const Run> runs, std::span<const FilterTerm> filter);

}  // namespace shaderlog::cli
