#include "agent/layer/hazards/image_table.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "lib/record/limits.h"

namespace shaderlog::agent {
namespace {

// Each image counts as memory of its own. No allocation's handle is this high, and no sparse buffer's this
// low.
constexpr uint64_t kFirstImageMemory = uint64_t{0xFFF} << 52;

bool HasStorageUsage(const VkImageCreateInfo& info) {
  const auto* stencil = FindInChain<VkImageStencilUsageCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO);
  return ((info.usage | (stencil != nullptr ? stencil->stencilUsage : 0)) & VK_IMAGE_USAGE_STORAGE_BIT) != 0;
}

// The colour of an image with planes is all of them.
uint32_t AspectsOf(VkImageAspectFlags aspects) {
  constexpr uint32_t kPlanes =
      VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT;
  return (aspects & VK_IMAGE_ASPECT_COLOR_BIT) != 0 ? aspects | kPlanes : aspects;
}

}  // namespace

void ImageTable::Add(VkImage handle, const VkImageCreateInfo& info) {
  if (!HasStorageUsage(info)) return;
  const MutexLock lock(mutex_);
  const uint64_t number = ++last_number_;
  const auto shape =
      info.imageType == VK_IMAGE_TYPE_3D ? PlacedPart::Shape::kVolume : PlacedPart::Shape::kLayers;
  Image& image = images_[handle] = {{{.number = number}, {kFirstImageMemory + number}, shape},
                                    info.extent,
                                    info.mipLevels,
                                    info.arrayLayers};
  // Its shaders count in blocks where its copies count in texels, so each layer is taken as a whole.
  if ((info.flags & VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT) != 0)
    image.extent = {1, 1, info.extent.depth};
}

void ImageTable::AddView(VkImageView handle, const VkImageViewCreateInfo& info) {
  const MutexLock lock(mutex_);
  if (!images_.contains(info.image)) return;
  ImageRegion& region = views_[handle] = {info.image, info.subresourceRange};
  // These two matter only to a 3D image. The layers of a flat view of one are its slices.
  if (info.viewType != VK_IMAGE_VIEW_TYPE_3D) {
    region.offset.z = static_cast<int32_t>(info.subresourceRange.baseArrayLayer);
    region.extent.depth = info.subresourceRange.layerCount;
  } else if (const auto* sliced = FindInChain<VkImageViewSlicedCreateInfoEXT>(
                 info.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_SLICED_CREATE_INFO_EXT)) {
    region.offset.z = static_cast<int32_t>(sliced->sliceOffset);
    region.extent.depth = sliced->sliceCount;
  }
}

void ImageTable::Name(VkImage handle, std::string_view name) {
  const MutexLock lock(mutex_);
  if (const auto found = images_.find(handle); found != images_.end())
    found->second.placed.part.name = name.substr(0, kMaxLabelBytes);
}

std::optional<uint64_t> ImageTable::Remove(VkImage handle) {
  const MutexLock lock(mutex_);
  const auto removed = images_.extract(handle);
  return removed ? std::optional(removed.mapped().placed.range.memory) : std::nullopt;
}

void ImageTable::RemoveView(VkImageView handle) {
  const MutexLock lock(mutex_);
  views_.erase(handle);
}

std::optional<PlacedPart> ImageTable::Find(const ImageRegion& region) const {
  const MutexLock lock(mutex_);
  return Place(region);
}

std::optional<PlacedPart> ImageTable::Find(VkImageView view) const {
  const MutexLock lock(mutex_);
  const auto found = views_.find(view);
  return found != views_.end() ? Place(found->second) : std::nullopt;
}

std::optional<PlacedPart> ImageTable::Place(const ImageRegion& region) const {
  const auto found = images_.find(region.image);
  if (found == images_.end()) return std::nullopt;
  const Image& image = found->second;
  const VkImageSubresourceRange& chosen = region.subresources;
  const MemoryRange::Axis levels =
      MemoryRange::Axis{0, image.levels}.Part(chosen.baseMipLevel, chosen.levelCount);
  const auto along = [&](uint32_t size, int32_t offset, uint32_t extent) {
    return MemoryRange::Axis{0, std::max(size >> levels.begin, 1U)}.Part(static_cast<uint32_t>(offset),
                                                                         extent);
  };
  PlacedPart placed = image.placed;
  placed.range.begin = levels.begin;
  placed.range.end = levels.end;
  placed.range.box = {
      along(image.extent.width, region.offset.x, region.extent.width),
      along(image.extent.height, region.offset.y, region.extent.height),
      placed.shape == PlacedPart::Shape::kVolume
          ? along(image.extent.depth, region.offset.z, region.extent.depth)
          : MemoryRange::Axis{0, image.layers}.Part(chosen.baseArrayLayer, chosen.layerCount)};
  placed.range.masks[0] = AspectsOf(chosen.aspectMask);
  return placed;
}

}  // namespace shaderlog::agent
