// `run --outputs`. docs/internals/agent.md has the outline.
#pragma once

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// It must follow InstallVariants, so that it sees the pipelines that are really bound.
void InstallOutputSummariser(Device& device, const AgentOptions& options);

}  // namespace shaderlog::agent
