// The life of the program's images, and the transfers that use no buffer.
#include <algorithm>
#include <cstdlib>

#include "agent/layer/hazards/checker.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

VkResult CreateImage(VkDevice handle, const VkImageCreateInfo* info, const VkAllocationCallbacks* allocator,
                     VkImage* image) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().CreateImage(handle, info, allocator, image);
  if (result == VK_SUCCESS) device.Guard([&] { device.part<HazardChecker>().images().Add(*image, *info); });
  return result;
}

void DestroyImage(VkDevice handle, VkImage image, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.Guard([&] { device.part<HazardChecker>().OnImageDestroying(image); });
  device.next().DestroyImage(handle, image, allocator);
}

VkResult CreateImageView(VkDevice handle, const VkImageViewCreateInfo* info,
                         const VkAllocationCallbacks* allocator, VkImageView* view) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().CreateImageView(handle, info, allocator, view);
  if (result == VK_SUCCESS)
    device.Guard([&] { device.part<HazardChecker>().images().AddView(*view, *info); });
  return result;
}

void DestroyImageView(VkDevice handle, VkImageView view, const VkAllocationCallbacks* allocator) {
  const Device& device = Device::Of(handle);
  device.part<HazardChecker>().images().RemoveView(view);
  device.next().DestroyImageView(handle, view, allocator);
}

// A blit names two corners, in either order.
ImageRegion RegionBetween(VkImage image, const VkImageSubresourceLayers& layers,
                          std::span<const VkOffset3D, 2> corners) {
  const VkOffset3D one = corners[0], other = corners[1];
  const auto distance = [](int32_t from, int32_t to) { return static_cast<uint32_t>(std::abs(to - from)); };
  return ImageRegion::Of(image, layers,
                         {std::min(one.x, other.x), std::min(one.y, other.y), std::min(one.z, other.z)},
                         {distance(one.x, other.x), distance(one.y, other.y), distance(one.z, other.z)});
}

struct ImageTransferKind {
  std::string_view name;
  VkPipelineStageFlags2 stage;
};
constexpr ImageTransferKind kImageCopy{"copy", VK_PIPELINE_STAGE_2_COPY_BIT};
constexpr ImageTransferKind kImageBlit{"blit", VK_PIPELINE_STAGE_2_BLIT_BIT};
constexpr ImageTransferKind kImageResolve{"resolve", VK_PIPELINE_STAGE_2_RESOLVE_BIT};

template <typename Part>
void NoteImageTransfer(const CommandBuffer& commands, ImageTransferKind kind, VkImage source, VkImage target,
                       std::span<const Part> parts) {
  ResourceUsageLog::Transfer transfer{kind.name, kind.stage};
  for (const Part& part : parts) {
    if constexpr (requires { part.extent; }) {
      transfer.image_reads.push_back(
          ImageRegion::Of(source, part.srcSubresource, part.srcOffset, part.extent));
      transfer.image_writes.push_back(
          ImageRegion::Of(target, part.dstSubresource, part.dstOffset, part.extent));
    } else {
      transfer.image_reads.push_back(RegionBetween(source, part.srcSubresource, part.srcOffsets));
      transfer.image_writes.push_back(RegionBetween(target, part.dstSubresource, part.dstOffsets));
    }
  }
  UsageRecorder(commands).AddOperation(std::move(transfer));
}

template <auto kNext, const ImageTransferKind& kKind, typename Part, typename... More>
void CmdTransferImage(VkCommandBuffer handle, VkImage source, VkImageLayout source_layout, VkImage target,
                      VkImageLayout target_layout, uint32_t count, const Part* parts, More... more) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, source, source_layout, target, target_layout, count, parts, more...);
  NoteImageTransfer(commands, kKind, source, target, std::span(parts, count));
}

template <auto kNext, const ImageTransferKind& kKind, typename Info>
void CmdTransferImage2(VkCommandBuffer handle, const Info* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, info);
  NoteImageTransfer(commands, kKind, info->srcImage, info->dstImage,
                    std::span(info->pRegions, info->regionCount));
}

template <auto kNext, typename Value>
void CmdClearImage(VkCommandBuffer handle, VkImage image, VkImageLayout layout, const Value* value,
                   uint32_t count, const VkImageSubresourceRange* ranges) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, image, layout, value, count, ranges);
  ResourceUsageLog::Transfer transfer{"clear", VK_PIPELINE_STAGE_2_CLEAR_BIT};
  for (const VkImageSubresourceRange& range : std::span(ranges, count))
    transfer.image_writes.push_back({image, range});
  UsageRecorder(commands).AddOperation(std::move(transfer));
}

}  // namespace

Hooks ImageHooks() {
  using Next = DeviceFunctions;
  return {
      SHADERLOG_HOOK(CreateImage),
      SHADERLOG_HOOK(DestroyImage),
      SHADERLOG_HOOK(CreateImageView),
      SHADERLOG_HOOK(DestroyImageView),
      SHADERLOG_HOOK_AS(CmdCopyImage, &CmdTransferImage<&Next::CmdCopyImage, kImageCopy, VkImageCopy>),
      SHADERLOG_HOOK_AS(CmdBlitImage,
                        &CmdTransferImage<&Next::CmdBlitImage, kImageBlit, VkImageBlit, VkFilter>),
      SHADERLOG_HOOK_AS(CmdResolveImage,
                        &CmdTransferImage<&Next::CmdResolveImage, kImageResolve, VkImageResolve>),
      SHADERLOG_HOOK_AS(CmdCopyImage2,
                        &CmdTransferImage2<&Next::CmdCopyImage2, kImageCopy, VkCopyImageInfo2>),
      SHADERLOG_HOOK_AS(CmdBlitImage2,
                        &CmdTransferImage2<&Next::CmdBlitImage2, kImageBlit, VkBlitImageInfo2>),
      SHADERLOG_HOOK_AS(CmdResolveImage2,
                        &CmdTransferImage2<&Next::CmdResolveImage2, kImageResolve, VkResolveImageInfo2>),
      SHADERLOG_HOOK_AS(CmdClearColorImage, &CmdClearImage<&Next::CmdClearColorImage, VkClearColorValue>),
      SHADERLOG_HOOK_AS(CmdClearDepthStencilImage,
                        &CmdClearImage<&Next::CmdClearDepthStencilImage, VkClearDepthStencilValue>),
  };
}

}  // namespace shaderlog::agent
