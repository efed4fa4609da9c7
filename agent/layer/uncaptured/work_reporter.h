#pragma once

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// Tells `shaderlog run` of work that may have had records, but has no run to take them. That is work that a
// forked child submits, or that comes after the run has ended.
void InstallUncapturedWorkReporter(Device& device, const AgentOptions& options);

}  // namespace shaderlog::agent
