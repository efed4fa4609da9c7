#pragma once

#include <array>

#include "tests/workloads/vkplay/descriptors.h"

namespace vkplay {

// The bindings that --more adds, and their images and views.
class MoreBindings {
 public:
  // Without their stages. tests/workloads/README.md says what each holds.
  static constexpr std::array<VkDescriptorSetLayoutBinding, 6> kBindings{{
      {2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1},
      {3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 4},
      {4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
      {5, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1},
      {6, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, 1},
      {7, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 4},
  }};
  // What they need of the two buffers.
  static constexpr VkBufferUsageFlags kBufferUsage =
      VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | kAddressed;
  static constexpr VkDeviceSize kViewedBytes = 256;

  // The arguments must outlive this.
  MoreBindings(const Device& device, const BufferPair& buffers);

  // Fills these bindings of a set whose binding 0 has the buffer at index `first`.
  void Write(VkDescriptorSet set, uint32_t first) const;
  // Sets every texel of the images to 1, with barriers on both sides.
  void ClearImages(VkCommandBuffer commands) const;

 private:
  struct Image {
    Owned<VkDeviceMemory> memory;
    Owned<VkImage> handle;
  };

  Image MakeImage(uint32_t side, uint32_t levels, uint32_t layers, VkImageUsageFlags usage) const;
  Owned<VkImageView> MakeView(const Image& image, VkImageViewType type, uint32_t layers) const;

  const Device& device_;
  const BufferPair& buffers_;
  Image storage_;
  Image sampled_;
  Owned<VkImageView> storage_view_;
  Owned<VkImageView> sampled_view_;
  Owned<VkImageView> layered_view_;
  Owned<VkSampler> sampler_;
  Owned<VkBufferView> texels_;
};

}  // namespace vkplay
