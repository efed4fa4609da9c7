#pragma once

#include "viewer-cli/selftest/instance.h"

namespace shaderlog::selftest {

// Runs one workgroup of selftest.comp on a new device, and waits for it.
void DispatchSelftestShader(const Instance& instance, VkPhysicalDevice physical_device);

}  // namespace shaderlog::selftest
