#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <string_view>
#include <unordered_map>

#include "agent/layer/hazards/buffer_table.h"
#include "agent/layer/resources/image_region.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// The program's images that have storage usage, and their views. Thread-safe.
class ImageTable {
 public:
  // Both ignore any other image.
  void Add(VkImage handle, const VkImageCreateInfo& info);
  void AddView(VkImageView handle, const VkImageViewCreateInfo& info);
  void Name(VkImage handle, std::string_view name);
  // Returns what stood for its memory, if it was known.
  std::optional<uint64_t> Remove(VkImage handle);
  void RemoveView(VkImageView handle);

  // Both give nothing for an image that isn't known.
  std::optional<PlacedPart> Find(const ImageRegion& region) const;
  std::optional<PlacedPart> Find(VkImageView view) const;

 private:
  struct Image {
    PlacedPart placed;
    VkExtent3D extent{};
    uint32_t levels = 0;
    uint32_t layers = 0;
  };

  std::optional<PlacedPart> Place(const ImageRegion& region) const REQUIRES(mutex_);

  mutable Mutex mutex_;
  std::unordered_map<VkImage, Image> images_ GUARDED_BY(mutex_);
  std::unordered_map<VkImageView, ImageRegion> views_ GUARDED_BY(mutex_);
  uint64_t last_number_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
