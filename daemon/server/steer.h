#pragma once

#include <span>
#include <vector>

#include "daemon/server/services.h"

namespace shaderlog::daemon {

// Has the agents of running runs change their capture filter, and returns the runs once all have. If one ends
// first or takes too long, the others keep the change, and it throws an Error that says how each has fared.
std::vector<RunPointer> Steer(const Services& services, std::span<const RunPointer> runs,
                              FilterChange change);

}  // namespace shaderlog::daemon
