// What the masks of a barrier stand for, by the chapter "Synchronization and Cache Control" of the
// specification. The first barrier API's bits have the same values as the second's.
#pragma once

#include <vulkan/vulkan_core.h>

#include "lib/record/footprint.h"

namespace shaderlog::agent {

using StageMask = VkPipelineStageFlags2;

// Every stage on a queue. The top bit is no stage of Vulkan's, and is left for the AccessTracker.
constexpr StageMask kEveryStage = ~StageMask{0} >> 1 & ~VK_PIPELINE_STAGE_2_HOST_BIT;

// Stands for the stage of layout transitions. Only a mask for all commands has it.
constexpr StageMask kTransitionStage = StageMask{1} << 62;

// The stages that a barrier with this source mask waits for: those that it names, and logically earlier ones.
StageMask StagesUpTo(StageMask source);
// The stages that a barrier with this destination mask holds back.
StageMask StagesFrom(StageMask target);
// The accesses whose memory a barrier takes care of, with each shorthand bit spelled out. Logically earlier
// and later stages aren't among them.
Scope AccessScope(Scope masks);

}  // namespace shaderlog::agent
