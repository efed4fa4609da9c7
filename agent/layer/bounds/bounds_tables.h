#pragma once

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// With `--check bounds`, gives each command the table of lib/packet/bounds_table.h as it is submitted.
void InstallBoundsTables(Device& device, const AgentOptions& options);

}  // namespace shaderlog::agent
