// Lets shaderlog replace the validation layer's printf in a program that was written for that.
#pragma once

#include <string>
#include <vector>

#include "agent/layer/device/device.h"
#include "agent/layer/dispatch/instance.h"

namespace shaderlog::agent {

// Passes messages to the program as that layer does: to its debug-utils messengers with `--callback`, or to
// stdout with VK_LAYER_PRINTF_TO_STDOUT.
void InstallValidationPrintfCompat(Device& device, const Instance& instance, const AgentOptions& options);

// Takes VK_LAYER_PRINTF_BUFFER_SIZE as a lower bound on log memory.
void HonourValidationLayerSettings(const Instance& instance, AgentOptions& options,
                                   std::vector<std::string>& problems);

}  // namespace shaderlog::agent
