// The commands that read and write buffers without a shader.
#include "agent/layer/resources/resources.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

constexpr VkPipelineStageFlags2 kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;
constexpr VkPipelineStageFlags2 kFill = VK_PIPELINE_STAGE_2_CLEAR_BIT;
// The specification lists an update among the clears, and programs take it for a copy.
constexpr VkPipelineStageFlags2 kUpdate = kFill | kCopy;

BufferRegion Region(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
  return VkDescriptorBufferInfo{buffer, offset, size};
}

BufferRegion Region(VkDeviceAddress address, VkDeviceSize size) {
  return VkDeviceAddressRangeKHR{address, size};
}

bool TracksEveryAccess(const CommandBuffer& commands) {
  return commands.device().part<Resources>().tracks_every_access();
}

void NoteWrite(const CommandBuffer& commands, std::string_view kind, VkPipelineStageFlags2 stages,
               const BufferRegion& region) {
  UsageRecorder(commands).Add(ResourceUsageLog::Overwrite{region});
  if (TracksEveryAccess(commands))
    UsageRecorder(commands).AddOperation(ResourceUsageLog::Transfer{kind, stages, {}, {region}});
}

// `ends_of` gives the source and the target of one of the copies.
template <typename Copy, typename EndsOf>
void NoteCopies(const CommandBuffer& commands, std::span<const Copy> copies, EndsOf ends_of) {
  for (const Copy& copy : copies)
    UsageRecorder(commands).Add(ResourceUsageLog::Overwrite{ends_of(copy).second});
  if (!TracksEveryAccess(commands)) return;
  ResourceUsageLog::Transfer transfer{"copy", kCopy};
  for (const Copy& copy : copies) {
    const auto [source, target] = ends_of(copy);
    transfer.reads.push_back(source);
    transfer.writes.push_back(target);
  }
  UsageRecorder(commands).AddOperation(std::move(transfer));
}

auto Between(VkBuffer source, VkBuffer target) {
  return [=](const auto& copy) {
    return std::pair(Region(source, copy.srcOffset, copy.size), Region(target, copy.dstOffset, copy.size));
  };
}

// How far a copy goes depends on its image's format, which the layer doesn't know.
template <typename Copy>
std::vector<BufferRegion> FirstBytes(VkBuffer buffer, const Copy* copies, uint32_t count) {
  std::vector<BufferRegion> regions;
  for (const Copy& copy : std::span(copies, count)) regions.push_back(Region(buffer, copy.bufferOffset, 1));
  return regions;
}

std::vector<BufferRegion> FirstBytes(const VkCopyDeviceMemoryImageInfoKHR& info) {
  std::vector<BufferRegion> regions;
  for (const VkDeviceMemoryImageCopyKHR& copy : std::span(info.pRegions, info.regionCount))
    regions.push_back(Region(copy.addressRange.address, 1));
  return regions;
}

template <typename Copy>
std::vector<ImageRegion> TexelsOf(VkImage image, const Copy* copies, uint32_t count) {
  std::vector<ImageRegion> regions;
  for (const Copy& copy : std::span(copies, count))
    regions.push_back(ImageRegion::Of(image, copy.imageSubresource, copy.imageOffset, copy.imageExtent));
  return regions;
}

void NoteUpload(const CommandBuffer& commands, std::vector<BufferRegion> reads,
                std::vector<ImageRegion> writes) {
  UsageRecorder(commands).AddOperation(
      ResourceUsageLog::Transfer{"copy to an image", kCopy, std::move(reads), {}, {}, std::move(writes)});
}

void NoteDownload(const CommandBuffer& commands, std::vector<BufferRegion> writes,
                  std::vector<ImageRegion> reads) {
  UsageRecorder(commands).AddOperation(
      ResourceUsageLog::Transfer{"copy from an image", kCopy, {}, std::move(writes), std::move(reads)});
}

// The size of a result depends on its pool, which the layer doesn't know.
void NoteQueryCopy(const CommandBuffer& commands, uint32_t queries, const BufferRegion& first_word) {
  if (queries == 0) return;
  UsageRecorder(commands).AddOperation(
      ResourceUsageLog::Transfer{"copy of query results", kCopy, {}, {first_word}});
}

void CmdFillBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                   uint32_t word) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdFillBuffer(handle, buffer, offset, size, word);
  NoteWrite(commands, "fill", kFill, Region(buffer, offset, size));
}

void CmdFillMemoryKHR(VkCommandBuffer handle, const VkDeviceAddressRangeKHR* range,
                      VkAddressCommandFlagsKHR flags, uint32_t word) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdFillMemoryKHR(handle, range, flags, word);
  NoteWrite(commands, "fill", kFill, *range);
}

void CmdUpdateBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                     const void* data) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdUpdateBuffer(handle, buffer, offset, size, data);
  NoteWrite(commands, "update", kUpdate, Region(buffer, offset, size));
}

void CmdUpdateMemoryKHR(VkCommandBuffer handle, const VkDeviceAddressRangeKHR* range,
                        VkAddressCommandFlagsKHR flags, VkDeviceSize size, const void* data) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdUpdateMemoryKHR(handle, range, flags, size, data);
  NoteWrite(commands, "update", kUpdate, Region(range->address, size));
}

void CmdCopyBuffer(VkCommandBuffer handle, VkBuffer source, VkBuffer target, uint32_t count,
                   const VkBufferCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBuffer(handle, source, target, count, regions);
  NoteCopies(commands, std::span(regions, count), Between(source, target));
}

void CmdCopyBuffer2(VkCommandBuffer handle, const VkCopyBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBuffer2(handle, info);
  NoteCopies(commands, std::span(info->pRegions, info->regionCount),
             Between(info->srcBuffer, info->dstBuffer));
}

void CmdCopyMemoryKHR(VkCommandBuffer handle, const VkCopyDeviceMemoryInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyMemoryKHR(handle, info);
  // The target's range may be longer than what is copied into it.
  NoteCopies(commands, std::span(info->pRegions, info->regionCount), [](const VkDeviceMemoryCopyKHR& copy) {
    return std::pair(BufferRegion(copy.srcRange), Region(copy.dstRange.address, copy.srcRange.size));
  });
}

void CmdCopyBufferToImage(VkCommandBuffer handle, VkBuffer buffer, VkImage image, VkImageLayout layout,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBufferToImage(handle, buffer, image, layout, count, regions);
  NoteUpload(commands, FirstBytes(buffer, regions, count), TexelsOf(image, regions, count));
}

void CmdCopyBufferToImage2(VkCommandBuffer handle, const VkCopyBufferToImageInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyBufferToImage2(handle, info);
  NoteUpload(commands, FirstBytes(info->srcBuffer, info->pRegions, info->regionCount),
             TexelsOf(info->dstImage, info->pRegions, info->regionCount));
}

void CmdCopyMemoryToImageKHR(VkCommandBuffer handle, const VkCopyDeviceMemoryImageInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyMemoryToImageKHR(handle, info);
  NoteUpload(commands, FirstBytes(*info), TexelsOf(info->image, info->pRegions, info->regionCount));
}

void CmdCopyImageToBuffer(VkCommandBuffer handle, VkImage image, VkImageLayout layout, VkBuffer buffer,
                          uint32_t count, const VkBufferImageCopy* regions) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyImageToBuffer(handle, image, layout, buffer, count, regions);
  NoteDownload(commands, FirstBytes(buffer, regions, count), TexelsOf(image, regions, count));
}

void CmdCopyImageToBuffer2(VkCommandBuffer handle, const VkCopyImageToBufferInfo2* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyImageToBuffer2(handle, info);
  NoteDownload(commands, FirstBytes(info->dstBuffer, info->pRegions, info->regionCount),
               TexelsOf(info->srcImage, info->pRegions, info->regionCount));
}

void CmdCopyImageToMemoryKHR(VkCommandBuffer handle, const VkCopyDeviceMemoryImageInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyImageToMemoryKHR(handle, info);
  NoteDownload(commands, FirstBytes(*info), TexelsOf(info->image, info->pRegions, info->regionCount));
}

void CmdCopyQueryPoolResults(VkCommandBuffer handle, VkQueryPool pool, uint32_t first, uint32_t count,
                             VkBuffer buffer, VkDeviceSize offset, VkDeviceSize stride,
                             VkQueryResultFlags flags) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyQueryPoolResults(handle, pool, first, count, buffer, offset, stride, flags);
  NoteQueryCopy(commands, count, Region(buffer, offset, sizeof(uint32_t)));
}

void CmdCopyQueryPoolResultsToMemoryKHR(VkCommandBuffer handle, VkQueryPool pool, uint32_t first,
                                        uint32_t count, const VkStridedDeviceAddressRangeKHR* range,
                                        VkAddressCommandFlagsKHR range_flags, VkQueryResultFlags flags) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdCopyQueryPoolResultsToMemoryKHR(handle, pool, first, count, range, range_flags, flags);
  NoteQueryCopy(commands, count, Region(range->address, sizeof(uint32_t)));
}

}  // namespace

Hooks OverwriteHooks() {
  return {SHADERLOG_HOOK(CmdFillBuffer),   SHADERLOG_HOOK(CmdFillMemoryKHR),
          SHADERLOG_HOOK(CmdUpdateBuffer), SHADERLOG_HOOK(CmdUpdateMemoryKHR),
          SHADERLOG_HOOK(CmdCopyBuffer),   SHADERLOG_HOOK(CmdCopyBuffer2),
          SHADERLOG_HOOK(CmdCopyMemoryKHR)};
}

Hooks OtherTransferHooks() {
  return {SHADERLOG_HOOK(CmdCopyBufferToImage),    SHADERLOG_HOOK(CmdCopyBufferToImage2),
          SHADERLOG_HOOK(CmdCopyMemoryToImageKHR), SHADERLOG_HOOK(CmdCopyImageToBuffer),
          SHADERLOG_HOOK(CmdCopyImageToBuffer2),   SHADERLOG_HOOK(CmdCopyImageToMemoryKHR),
          SHADERLOG_HOOK(CmdCopyQueryPoolResults), SHADERLOG_HOOK(CmdCopyQueryPoolResultsToMemoryKHR)};
}

}  // namespace shaderlog::agent
