// The commands that read and write buffers without a shader.
#include "agent/layer/command_buffer.h"
#include "agent/layer/hook.h"

namespace shaderlog::agent {
namespace {

constexpr VkPipelineStageFlags2 kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;

void Write(const CommandBuffer& commands, std::string_view kind, VkPipelineStageFlags2 stages,
           const VkDescriptorBufferInfo& range) {
  commands.Note(Trail::Overwrite{range});
  if (commands.device().hazards) commands.NoteOperation(Trail::Transfer{kind, stages, {}, {range}});
}

template <typename Region>
void Copy(const CommandBuffer& commands, VkBuffer source, VkBuffer target, std::span<const Region> regions) {
  for (const Region& region : regions)
    commands.Note(Trail::Overwrite{{target, region.dstOffset, region.size}});
  if (!commands.device().hazards) return;
  Trail::Transfer copy{"copy", kCopy};
  for (const Region& region : regions) {
    copy.reads.push_back({source, region.srcOffset, region.size});
    copy.writes.push_back({target, region.dstOffset, region.size});
  }
  commands.NoteOperation(std::move(copy));
}

// How far a region goes depends on its image's format, which the layer doesn't know.
template <typename Region>
std::vector<VkDescriptorBufferInfo> FirstBytes(VkBuffer buffer, const Region* regions, uint32_t count) {
  std::vector<VkDescriptorBufferInfo> ranges;
  for (const Region& region : std::span(regions, count)) ranges.push_back({buffer, region.bufferOffset, 1});
  return ranges;
}

void CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                   uint32_t word) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdFillBuffer(handle, buffer, offset, size, word);
  Write(commands, "fill", VK_PIPELINE_STAGE_2_CLEAR_BIT, {buffer, offset, size});
}

void CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                     const void* data) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdUpdateBuffer(handle, buffer, offset, size, data);
  // The specification lists it among the clears, and programs take it for a copy.
  Write(commands, "update", VK_PIPELINE_STAGE_2_CLEAR_BIT | kCopy, {buffer, offset, size});
}

void CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                   const VkBufferCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyBuffer(handle, source, target, count, regions);
  Copy(commands, source, target, std::span(regions, count));
}

void CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyBuffer2(handle, info);
  Copy(commands, info->srcBuffer, info->dstBuffer, std::span(info->pRegions, info->regionCount));
}

void CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer buffer, VkImage image, VkImageLayout layout,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyBufferToImage(handle, buffer, image, layout, count, regions);
  commands.NoteOperation(Trail::Transfer{"copy to an image", kCopy, FirstBytes(buffer, regions, count)});
}

void CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyBufferToImage2(handle, info);
  commands.NoteOperation(Trail::Transfer{"copy to an image", kCopy,
                                         FirstBytes(info->srcBuffer, info->pRegions, info->regionCount)});
}

void CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage image, VkImageLayout layout, VkBuffer buffer,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyImageToBuffer(handle, image, layout, buffer, count, regions);
  commands.NoteOperation(
      Trail::Transfer{"copy from an image", kCopy, {}, FirstBytes(buffer, regions, count)});
}

void CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.device().next.CmdCopyImageToBuffer2(handle, info);
  commands.NoteOperation(Trail::Transfer{
      "copy from an image", kCopy, {}, FirstBytes(info->dstBuffer, info->pRegions, info->regionCount)});
}

}  // namespace

Hooks TransferHooks() {
  return {SHADERLOG_HOOK(CmdFillBuffer), SHADERLOG_HOOK(CmdUpdateBuffer), SHADERLOG_HOOK(CmdCopyBuffer),
          SHADERLOG_HOOK(CmdCopyBuffer2)};
}

Hooks ImageTransferHooks() {
  return {SHADERLOG_HOOK(CmdCopyBufferToImage), SHADERLOG_HOOK(CmdCopyBufferToImage2),
          SHADERLOG_HOOK(CmdCopyImageToBuffer), SHADERLOG_HOOK(CmdCopyImageToBuffer2)};
}

}  // namespace shaderlog::agent
