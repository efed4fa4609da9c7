#include "tests/workloads/vkplay/more_bindings.h"

#include <bit>

namespace vkplay {
namespace {

constexpr VkFormat kImageFormat = VK_FORMAT_R32_SFLOAT;

}  // namespace

MoreBindings::MoreBindings(const Device& device, const BufferPair& buffers)
    : device_(device),
      buffers_(buffers),
      storage_(MakeImage(15, 1, 1, VK_IMAGE_USAGE_STORAGE_BIT)),
      sampled_(MakeImage(8, 4, 2, VK_IMAGE_USAGE_SAMPLED_BIT)),
      storage_view_(MakeView(storage_, VK_IMAGE_VIEW_TYPE_2D, 1)),
      sampled_view_(MakeView(sampled_, VK_IMAGE_VIEW_TYPE_2D, 1)),
      layered_view_(MakeView(sampled_, VK_IMAGE_VIEW_TYPE_2D_ARRAY, 2)),
      sampler_(VK_CREATE(device, Sampler,
                         {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE})),
      texels_(VK_CREATE(device, BufferView,
                        {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                         .buffer = buffers[0],
                         .format = VK_FORMAT_R32_UINT,
                         .range = kViewedBytes})) {}

void MoreBindings::Write(VkDescriptorSet set, uint32_t first) const {
  const VkDescriptorImageInfo storage{VK_NULL_HANDLE, storage_view_, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorBufferInfo source{buffers_[first], 0, VK_WHOLE_SIZE};
  const VkDescriptorBufferInfo target{buffers_[1 - first], 0, VK_WHOLE_SIZE};
  const std::array four_buffers{source, target, target, target};
  const VkDescriptorBufferInfo uniform{buffers_[0], 0, kViewedBytes};
  const VkDescriptorImageInfo sampled{sampler_, sampled_view_, VK_IMAGE_LAYOUT_GENERAL};
  const VkDescriptorImageInfo layered{sampler_, layered_view_, VK_IMAGE_LAYOUT_GENERAL};
  const std::array four_images{layered, layered, layered, layered};

  std::array<VkWriteDescriptorSet, kBindings.size()> writes{{{.pImageInfo = &storage},
                                                             {.pBufferInfo = four_buffers.data()},
                                                             {.pBufferInfo = &uniform},
                                                             {.pImageInfo = &sampled},
                                                             {.pTexelBufferView = texels_.address()},
                                                             {.pImageInfo = four_images.data()}}};
  for (size_t i = 0; i < writes.size(); ++i) {
    writes[i].sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
    writes[i].dstSet = set;
    writes[i].dstBinding = kBindings[i].binding;
    writes[i].descriptorCount = kBindings[i].descriptorCount;
    writes[i].descriptorType = kBindings[i].descriptorType;
  }
  vkUpdateDescriptorSets(device_, Count(writes), writes.data(), 0, nullptr);
}

void MoreBindings::ClearImages(VkCommandBuffer commands) const {
  constexpr VkPipelineStageFlags kEverything = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  constexpr VkImageSubresourceRange kWhole{VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                           VK_REMAINING_ARRAY_LAYERS};
  constexpr VkClearColorValue kOnes{{1, 1, 1, 1}};
  for (const Image* image : {&storage_, &sampled_}) {
    VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                .oldLayout = VK_IMAGE_LAYOUT_UNDEFINED,
                                .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                .image = image->handle,
                                .subresourceRange = kWhole};
    vkCmdPipelineBarrier(commands, kEverything, kEverything, 0, 0, nullptr, 0, nullptr, 1, &change);
    vkCmdClearColorImage(commands, image->handle, VK_IMAGE_LAYOUT_GENERAL, &kOnes, 1, &kWhole);
    change.oldLayout = VK_IMAGE_LAYOUT_GENERAL;
    vkCmdPipelineBarrier(commands, kEverything, kEverything, 0, 0, nullptr, 0, nullptr, 1, &change);
  }
}

MoreBindings::Image MoreBindings::MakeImage(uint32_t side, uint32_t levels, uint32_t layers,
                                            VkImageUsageFlags usage) const {
  Image image;
  image.handle = VK_CREATE(device_, Image,
                           {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            .imageType = VK_IMAGE_TYPE_2D,
                            .format = kImageFormat,
                            .extent = {side, side, 1},
                            .mipLevels = levels,
                            .arrayLayers = layers,
                            .samples = VK_SAMPLE_COUNT_1_BIT,
                            .usage = usage | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, image.handle, &needs);
  const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                        static_cast<uint32_t>(std::countr_zero(needs.memoryTypeBits))};
  image.memory = Create(device_, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory, allocation);
  VK_CHECK(vkBindImageMemory(device_, image.handle, image.memory, 0));
  return image;
}

Owned<VkImageView> MoreBindings::MakeView(const Image& image, VkImageViewType type, uint32_t layers) const {
  return VK_CREATE(device_, ImageView,
                   {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                    .image = image.handle,
                    .viewType = type,
                    .format = kImageFormat,
                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0, layers}});
}

}  // namespace vkplay
