// The commands that read and write buffers without a shader.
#include "agent/layer/resources/resources.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

constexpr VkPipelineStageFlags2 kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;

bool TracksEveryAccess(const CommandBuffer& commands) {
  return commands.device().part<Resources>().tracks_every_access();
}

void NoteWrite(const CommandBuffer& commands, std::string_view kind, VkPipelineStageFlags2 stages,
               const VkDescriptorBufferInfo& range) {
  UsageRecorder(commands).Add(ResourceUsageLog::Overwrite{range});
  if (TracksEveryAccess(commands))
    UsageRecorder(commands).AddOperation(ResourceUsageLog::Transfer{kind, stages, {}, {range}});
}

template <typename Region>
void NoteCopy(const CommandBuffer& commands, VkBuffer source, VkBuffer target,
              std::span<const Region> regions) {
  for (const Region& region : regions)
    UsageRecorder(commands).Add(ResourceUsageLog::Overwrite{{target, region.dstOffset, region.size}});
  if (!TracksEveryAccess(commands)) return;
  ResourceUsageLog::Transfer copy{"copy", kCopy};
  for (const Region& region : regions) {
    copy.reads.push_back({source, region.srcOffset, region.size});
    copy.writes.push_back({target, region.dstOffset, region.size});
  }
  UsageRecorder(commands).AddOperation(std::move(copy));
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
  commands.next().CmdFillBuffer(handle, buffer, offset, size, word);
  NoteWrite(commands, "fill", VK_PIPELINE_STAGE_2_CLEAR_BIT, {buffer, offset, size});
}

void CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                     const void* data) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdUpdateBuffer(handle, buffer, offset, size, data);
  // The specification lists it among the clears, and programs take it for a copy.
  NoteWrite(commands, "update", VK_PIPELINE_STAGE_2_CLEAR_BIT | kCopy, {buffer, offset, size});
}

void CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                   const VkBufferCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBuffer(handle, source, target, count, regions);
  NoteCopy(commands, source, target, std::span(regions, count));
}

void CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBuffer2(handle, info);
  NoteCopy(commands, info->srcBuffer, info->dstBuffer, std::span(info->pRegions, info->regionCount));
}

void CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer buffer, VkImage image, VkImageLayout layout,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBufferToImage(handle, buffer, image, layout, count, regions);
  UsageRecorder(commands).AddOperation(
      ResourceUsageLog::Transfer{"copy to an image", kCopy, FirstBytes(buffer, regions, count)});
}

void CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBufferToImage2(handle, info);
  UsageRecorder(commands).AddOperation(ResourceUsageLog::Transfer{
      "copy to an image", kCopy, FirstBytes(info->srcBuffer, info->pRegions, info->regionCount)});
}

void CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage image, VkImageLayout layout, VkBuffer buffer,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyImageToBuffer(handle, image, layout, buffer, count, regions);
  UsageRecorder(commands).AddOperation(
      ResourceUsageLog::Transfer{"copy from an image", kCopy, {}, FirstBytes(buffer, regions, count)});
}

void CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyImageToBuffer2(handle, info);
  UsageRecorder(commands).AddOperation(ResourceUsageLog::Transfer{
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
