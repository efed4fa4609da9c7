#pragma once

#include <string>
#include <vector>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// `pipeline` must have been made with VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR. Releases its captured data.
void SavePipelineBinaries(VkDevice device, VkPipeline pipeline, const std::string& path);

// Empty if there is no such file, the driver's global key has changed, or the driver refuses the data.
// Only the global key is checked: a program that ships binaries has no SPIR-V at hand for a pipeline's key.
std::vector<Owned<VkPipelineBinaryKHR>> LoadPipelineBinaries(VkDevice device, const std::string& path);

}  // namespace vkplay
