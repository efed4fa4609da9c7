// Probes go into *variants*: pipelines and shader objects that the layer makes again, and binds in place of
// the program's. So they can be added to a running program and taken away, and cost nothing in shaders that
// are never bound.
#pragma once

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

void InstallVariants(Device& device, const AgentOptions& options);

}  // namespace shaderlog::agent
