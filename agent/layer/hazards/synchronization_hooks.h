#pragma once

#include <vulkan/vulkan_core.h>

namespace shaderlog::agent {

class CommandBuffer;

// Notes the dependencies that lead out of the render pass that has just ended.
void NoteEndOfRenderPass(const CommandBuffer& commands);

}  // namespace shaderlog::agent
