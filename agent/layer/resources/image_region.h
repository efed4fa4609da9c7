#pragma once

#include <vulkan/vulkan_core.h>

namespace shaderlog::agent {

// Part of an image, as a command names it.
struct ImageRegion {
  static ImageRegion Of(VkImage image, const VkImageSubresourceLayers& layers, VkOffset3D offset,
                        VkExtent3D extent) {
    return {image,
            {layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer, layers.layerCount},
            offset,
            extent};
  }

  VkImage image = VK_NULL_HANDLE;
  VkImageSubresourceRange subresources{};
  VkOffset3D offset{};
  VkExtent3D extent{~0U, ~0U, ~0U};  // It may reach past the image.
};

}  // namespace shaderlog::agent
