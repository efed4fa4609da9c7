#include "tests/workloads/vksteps/images.h"

#include <algorithm>

namespace vkplay {
namespace {

constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkFormat kImageFormat = VK_FORMAT_R32_UINT;
// Copies and blits take the top left corner.
constexpr VkExtent3D kCorner{4, 4, 1};

}  // namespace

bool Images::Take(VkCommandBuffer commands, const std::string& step, const Words& words,
                  bool uses_second_api) {
  const auto part = [&](size_t index) { return Find(commands, words.at(index)); };
  if (step.starts_with("touch_image")) {
    Dispatch(commands, step, words);
  } else if (step == "image-barrier" || step == "transition") {
    Synchronize(commands, words, part(4), step == "transition" ? VK_IMAGE_LAYOUT_UNDEFINED : kGeneral,
                uses_second_api);
  } else if (step == "clear") {
    const Part target = part(0);
    const VkClearColorValue black{};
    vkCmdClearColorImage(commands, target.image, kGeneral, &black, 1, &target.range);
  } else if (step == "copy-image" || step == "blit") {
    const Part from = part(0), to = part(1);
    (step == "blit" ? Blit : Copy)(commands, from, to, uses_second_api);
  } else if (step == "upload-image" || step == "download-image") {
    const Part image = part(0);
    const VkBufferImageCopy region{.imageSubresource = image.layers(), .imageExtent = kCorner};
    VkBuffer buffer = props_.Range("d").buffer;
    if (step == "upload-image") vkCmdCopyBufferToImage(commands, buffer, image.image, kGeneral, 1, &region);
    if (step != "upload-image") vkCmdCopyImageToBuffer(commands, image.image, kGeneral, buffer, 1, &region);
  } else {
    return false;
  }
  return true;
}

Images::Part Images::Find(VkCommandBuffer commands, const std::string& name) {
  const Words words = Split(name, '.');
  VkImage& image = images_[words.front()];
  VkImageSubresourceRange range{VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                VK_REMAINING_ARRAY_LAYERS};
  if (image == VK_NULL_HANDLE) {
    image = props_.AddImage({.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                             .imageType = VK_IMAGE_TYPE_2D,
                             .format = kImageFormat,
                             .extent = {8, 8, 1},
                             .mipLevels = 2,
                             .arrayLayers = 2,
                             .samples = VK_SAMPLE_COUNT_1_BIT,
                             .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                                      VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    props_.device().Name(VK_OBJECT_TYPE_IMAGE, image, words.front());
    Synchronize(commands,
                {"top", "none", "compute+transfer", "shader-read+shader-write+transfer-read+transfer-write"},
                {image, range}, VK_IMAGE_LAYOUT_UNDEFINED, false);
  }
  range.baseArrayLayer = static_cast<uint32_t>(std::ranges::count(words, "layer1"));
  range.baseMipLevel = static_cast<uint32_t>(std::ranges::count(words, "level1"));
  return {image, range};
}

void Images::Dispatch(VkCommandBuffer commands, const std::string& shader, const Words& words) {
  const int32_t left = words.size() > 1 ? std::stoi(words[1]) : 0;
  const Words names = Split(words.at(0), '+');
  const auto count = static_cast<uint32_t>(names.size());
  const Device& device = props_.device();
  const bool samples = shader.ends_with("sample");
  const VkDescriptorType type =
      samples ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  const VkDescriptorSetLayoutBinding binding{0, type, count, VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayout set_layout =
      props_.Keep(VK_CREATE(device, DescriptorSetLayout,
                            {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding}));
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof left};
  VkPipelineLayout layout = props_.Keep(
      VK_CREATE(device, PipelineLayout,
                {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &pushed}));
  const VkDescriptorPoolSize size{type, count};
  VkDescriptorPool pool = props_.Keep(VK_CREATE(
      device, DescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size}));
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool,
                                               1, &set_layout};
  VkDescriptorSet set{};
  VK_CHECK(vkAllocateDescriptorSets(device, &allocation, &set));
  for (uint32_t i = 0; i < count; ++i) {
    const Part part = Find(commands, names[i]);
    const VkDescriptorImageInfo info{
        props_.Keep(VK_CREATE(device, Sampler, {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO})),
        props_.Keep(VK_CREATE(device, ImageView,
                              {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                               nullptr,
                               0,
                               part.image,
                               VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                               kImageFormat,
                               {},
                               part.range})),
        kGeneral};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, i, 1, type, &info};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, props_.MakePipeline(shader, layout));
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof left, &left);
  vkCmdDispatch(commands, 1, 1, 1);
}

void Images::Synchronize(VkCommandBuffer commands, const Words& masks, const Part& part,
                         VkImageLayout old_layout, bool uses_second_api) {
  const uint32_t from = MaskOf(masks.at(0)), flushed = MaskOf(masks.at(1));
  const uint32_t to = MaskOf(masks.at(2)), shown = MaskOf(masks.at(3));
  constexpr uint32_t kNoFamily = VK_QUEUE_FAMILY_IGNORED;
  if (uses_second_api) {
    const VkImageMemoryBarrier2 barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                        nullptr,
                                        from,
                                        flushed,
                                        to,
                                        shown,
                                        old_layout,
                                        kGeneral,
                                        kNoFamily,
                                        kNoFamily,
                                        part.image,
                                        part.range};
    const VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                                .imageMemoryBarrierCount = 1,
                                .pImageMemoryBarriers = &barrier};
    return vkCmdPipelineBarrier2(commands, &info);
  }
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     flushed,
                                     shown,
                                     old_layout,
                                     kGeneral,
                                     kNoFamily,
                                     kNoFamily,
                                     part.image,
                                     part.range};
  vkCmdPipelineBarrier(commands, from, to, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

void Images::Copy(VkCommandBuffer commands, const Part& from, const Part& to, bool uses_second_api) {
  const VkImageCopy region{from.layers(), {}, to.layers(), {}, kCorner};
  if (!uses_second_api) return vkCmdCopyImage(commands, from.image, kGeneral, to.image, kGeneral, 1, &region);
  const VkImageCopy2 second{
      VK_STRUCTURE_TYPE_IMAGE_COPY_2, nullptr, from.layers(), {}, to.layers(), {}, kCorner};
  const VkCopyImageInfo2 info{
      VK_STRUCTURE_TYPE_COPY_IMAGE_INFO_2, nullptr, from.image, kGeneral, to.image, kGeneral, 1, &second};
  vkCmdCopyImage2(commands, &info);
}

// It turns the corner over.
void Images::Blit(VkCommandBuffer commands, const Part& from, const Part& to, bool uses_second_api) {
  const VkImageBlit region{from.layers(), {{4, 4, 0}, {0, 0, 1}}, to.layers(), {{0, 0, 0}, {4, 4, 1}}};
  if (!uses_second_api)
    return vkCmdBlitImage(commands, from.image, kGeneral, to.image, kGeneral, 1, &region, VK_FILTER_NEAREST);
  const VkImageBlit2 second{VK_STRUCTURE_TYPE_IMAGE_BLIT_2, nullptr,     from.layers(),
                            {{4, 4, 0}, {0, 0, 1}},         to.layers(), {{0, 0, 0}, {4, 4, 1}}};
  const VkBlitImageInfo2 info{
      VK_STRUCTURE_TYPE_BLIT_IMAGE_INFO_2, nullptr, from.image, kGeneral, to.image, kGeneral, 1, &second};
  vkCmdBlitImage2(commands, &info);
}

}  // namespace vkplay
