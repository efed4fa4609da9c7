#pragma once

#include "viewer-cli/probe/instance.h"

namespace shaderlog::probe {

// Runs one workgroup of probe.comp on a new device, and waits for it.
void DispatchProbeShader(const Instance& instance, VkPhysicalDevice physical_device);

}  // namespace shaderlog::probe
