#pragma once

#include <span>
#include <vector>

#include "daemon/server/services.h"

namespace shaderlog::daemon {

// Has the agents of running runs change their capture filter, and returns the runs once all have. Throws if
// one ends first or takes too long; the others keep the change.
std::vector<RunPointer> Steer(const Services& services, std::span<const RunPointer> runs,
                              FilterChange change);

}  // namespace shaderlog::daemon
