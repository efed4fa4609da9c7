#include "tests/workloads/vksteps/props.h"

#include <array>
#include <cstring>

#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

constexpr std::array kBufferNames{"a", "b", "c", "d"};

}  // namespace

Props::Props(const Device& device) : device_(device) {
  for (const char* name : kBufferNames) {
    VkDeviceMemory memory = AddBuffer(name, VK_NULL_HANDLE);
    if (name == kBufferNames.front()) AddBuffer("a2", memory);
  }
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  set_layout_ =
      Keep(VK_CREATE(device, DescriptorSetLayout,
                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 3, bindings}));
  layout_ = Keep(VK_CREATE(device, PipelineLayout,
                           {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_}));
}

Props::~Props() {
  while (!kept_.empty()) kept_.pop_back();
}

VkDescriptorBufferInfo Props::Range(const std::string& name) const {
  const Words parts = Split(name, '.');
  VkBuffer buffer = buffers_.at(parts.front());
  if (parts.size() == 1) return {buffer, 0, kBufferBytes};
  return {buffer, parts[1] == "hi" ? kBufferBytes / 2 : 0, kBufferBytes / 2};
}

void Props::UseLayout(const VkPushConstantRange& range) {
  push_range_ = range;
  layout_ = Keep(
      VK_CREATE(device_, PipelineLayout,
                {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout_, 1, &range}));
}

void Props::Push(VkCommandBuffer commands, uint32_t word) const {
  const std::vector<uint32_t> words(push_range_.size / 4, word);
  vkCmdPushConstants(commands, layout_, push_range_.stageFlags, push_range_.offset, push_range_.size,
                     words.data());
}

void Props::Bind(VkCommandBuffer commands, const std::string& shader, const Words& buffers) {
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, 2},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1}};
  VkDescriptorPool pool = Keep(VK_CREATE(
      device_, DescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes}));
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool,
                                               1, &set_layout_};
  VkDescriptorSet set{};
  VK_CHECK(vkAllocateDescriptorSets(device_, &allocation, &set));
  std::array<uint32_t, 3> offsets{};
  for (uint32_t binding = 0; binding < 3; ++binding) {
    VkDescriptorBufferInfo info = Range(buffers.at(binding % 2));
    offsets[binding] = static_cast<uint32_t>(std::exchange(info.offset, 0));
    const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     nullptr,
                                     set,
                                     binding,
                                     0,
                                     1,
                                     sizes[binding / 2].type,
                                     nullptr,
                                     &info};
    vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
  }
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, MakePipeline(shader));
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 3, offsets.data());
}

VkImage Props::MakeImage(VkCommandBuffer commands) {
  VkImage image = Keep(VK_CREATE(device_, Image,
                                 {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  nullptr,
                                  0,
                                  VK_IMAGE_TYPE_2D,
                                  VK_FORMAT_R32_UINT,
                                  {1, 1, 1},
                                  1,
                                  1,
                                  VK_SAMPLE_COUNT_1_BIT,
                                  VK_IMAGE_TILING_OPTIMAL,
                                  VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT}));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, image, &needs);
  VK_CHECK(vkBindImageMemory(device_, image, Allocate(needs, 0), 0));
  const VkImageMemoryBarrier transition{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = MaskOf("transfer-read+transfer-write"),
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .image = image,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  vkCmdPipelineBarrier(commands, MaskOf("top"), MaskOf("transfer"), 0, 0, nullptr, 0, nullptr, 1,
                       &transition);
  return image;
}

VkDeviceMemory Props::Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties types;
  vkGetPhysicalDeviceMemoryProperties(device_.gpu(), &types);
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (types.memoryTypes[type].propertyFlags & wanted) != wanted)
    ++type;
  return Keep(Create(device_, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory,
                     {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type}));
}

VkDeviceMemory Props::AddBuffer(const std::string& name, VkDeviceMemory memory) {
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
  VkBuffer buffer = buffers_[name] = Keep(
      VK_CREATE(device_, Buffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBufferBytes, kUsage}));
  device_.Name(VK_OBJECT_TYPE_BUFFER, buffer, name);
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  if (memory == VK_NULL_HANDLE) {
    memory = Allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    void* bytes = nullptr;
    VK_CHECK(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &bytes));
    std::memset(bytes, 0, kBufferBytes);
    first_words_[name] = static_cast<const uint32_t*>(bytes);
  }
  VK_CHECK(vkBindBufferMemory(device_, buffer, memory, 0));
  return memory;
}

VkPipeline Props::MakePipeline(const std::string& shader) {
  const Bytes code = ReadFile(shader + ".spv");
  if (code.empty()) Reject("there is no step or shader " + shader);
  const auto module = VK_CREATE(device_, ShaderModule,
                                {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                 reinterpret_cast<const uint32_t*>(code.data())});
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                   nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                         .layout = layout_};
  VkPipeline pipeline{};
  VK_CHECK(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return Keep(Own(device_, pipeline, vkDestroyPipeline));
}

}  // namespace vkplay
