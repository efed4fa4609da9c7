// The steps that use a buffer without a shader. Each function returns whether the step is one of them.
#pragma once

#include <string>

#include "tests/workloads/vksteps/props.h"

namespace vkplay {

bool TransferByHandle(Props& props, VkCommandBuffer commands, const std::string& step, const Words& words);
// With VK_KHR_device_address_commands.
bool TransferByAddress(Props& props, VkCommandBuffer commands, const std::string& step, const Words& words);

}  // namespace vkplay
