#pragma once

#include "agent/layer/device/device.h"
#include "lib/config/agent_options.h"

namespace shaderlog::agent {

// Gives each dispatch its BufferPlaces while races are checked. It needs the program's descriptors to have
// been followed from the start. So after a `set`, it works only where another feature has asked for that, and
// it must be installed after those.
void InstallBufferPlacer(Device& device, const AgentOptions& options);

}  // namespace shaderlog::agent
