#include "agent/layer/watch/staging.h"

#include <utility>

namespace shaderlog::agent {

Staged Staging::Add(const VkDescriptorBufferInfo& source) {
  const auto& [chunk, offset] = pieces_.emplace_back(pool_.Take(source.range));
  planned_.push_back({source.buffer, chunk->handle(), {source.offset, offset, source.range}});
  bytes_ += source.range;
  return {{chunk->handle(), offset, source.range}, static_cast<const char*>(chunk->data()) + offset};
}

void Staging::Record(const DeviceFunctions& next, VkCommandBuffer commands, VkPipelineStageFlags after) {
  const VkMemoryBarrier before{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
  next.CmdPipelineBarrier(commands, after, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &before, 0, nullptr, 0,
                          nullptr);
  for (const Copy& copy : std::exchange(planned_, {}))
    next.CmdCopyBuffer(commands, copy.from, copy.to, 1, &copy.region);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0,
                          nullptr, 0, nullptr);
}

}  // namespace shaderlog::agent
