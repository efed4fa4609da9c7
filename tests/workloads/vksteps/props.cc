#include "tests/workloads/vksteps/props.h"

#include <array>
#include <cstring>

#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

constexpr std::array kBufferNames{"a", "b", "c", "d"};
constexpr VkBufferUsageFlags kUsage =
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
    VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

}  // namespace

Props::Props(const Device& device, bool has_addresses) : device_(device), has_addresses_(has_addresses) {
  for (const char* name : kBufferNames) {
    VkDeviceMemory memory = AddBuffer(name, VK_NULL_HANDLE, kUsage);
    if (name == kBufferNames.front()) AddBuffer("a2", memory, kUsage);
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

VkDeviceAddressRangeKHR Props::Addresses(const std::string& name) const {
  const auto [buffer, offset, size] = Range(name);
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  return {vkGetBufferDeviceAddress(device_, &info) + offset, size};
}

void Props::UseDescriptorBuffers() {
  uses_descriptor_buffers_ = true;
  const VkDescriptorSetLayoutBinding bindings[] = {
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  set_layout_ = Keep(VK_CREATE(device_, DescriptorSetLayout,
                               {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, 2, bindings}));
  UseLayout({VK_SHADER_STAGE_COMPUTE_BIT, 0, 4});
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
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, MakePipeline(shader, layout_));
  if (uses_descriptor_buffers_) return BindDescriptorBuffer(commands, buffers);
  BindSet(commands, buffers);
}

void Props::BindDescriptorBuffer(VkCommandBuffer commands, const Words& buffers) {
  constexpr VkBufferUsageFlags kDescriptors = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  const std::string name = "descriptors " + std::to_string(buffers_.size());
  AddBuffer(name, VK_NULL_HANDLE, kDescriptors);
  const auto sizes = device_.Query<VkPhysicalDeviceDescriptorBufferPropertiesEXT>(
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT);
  for (uint32_t binding = 0; binding < 2; ++binding) {
    const auto [address, size] = Addresses(buffers.at(binding));
    const VkDescriptorAddressInfoEXT range{VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT, nullptr, address,
                                           size};
    const VkDescriptorGetInfoEXT info{VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT,
                                      nullptr,
                                      VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      {.pStorageBuffer = &range}};
    VkDeviceSize offset = 0;
    VK_FN(device_, vkGetDescriptorSetLayoutBindingOffsetEXT)(device_, set_layout_, binding, &offset);
    if (offset + sizes.storageBufferDescriptorSize > kBufferBytes)
      Skip("the driver's descriptors are too big");
    void* place = static_cast<char*>(contents_.at(name)) + offset;
    VK_FN(device_, vkGetDescriptorEXT)(device_, &info, sizes.storageBufferDescriptorSize, place);
  }
  const VkDescriptorBufferBindingInfoEXT bound{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                               Addresses(name).address, kDescriptors};
  VK_FN(device_, vkCmdBindDescriptorBuffersEXT)(commands, 1, &bound);
  const uint32_t index = 0;
  const VkDeviceSize offset = 0;
  const auto set_offsets = VK_FN(device_, vkCmdSetDescriptorBufferOffsetsEXT);
  set_offsets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &index, &offset);
}

void Props::BindSet(VkCommandBuffer commands, const Words& buffers) {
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
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 3, offsets.data());
}

VkImage Props::AddImage(const VkImageCreateInfo& info) {
  VkImage image = Keep(VK_CREATE(device_, Image, info));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device_, image, &needs);
  VK_CHECK(vkBindImageMemory(device_, image, Allocate(needs, 0), 0));
  return image;
}

VkImage Props::MakeImage(VkCommandBuffer commands) {
  VkImage image = AddImage({VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                            nullptr,
                            0,
                            VK_IMAGE_TYPE_2D,
                            VK_FORMAT_R32_UINT,
                            {1, 1, 1},
                            1,
                            1,
                            VK_SAMPLE_COUNT_1_BIT,
                            VK_IMAGE_TILING_OPTIMAL,
                            VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  const VkImageMemoryBarrier transition{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                        .dstAccessMask = MaskOf("transfer-read+transfer-write"),
                                        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .image = image,
                                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  vkCmdPipelineBarrier(commands, MaskOf("top"), MaskOf("transfer"), 0, 0, nullptr, 0, nullptr, 1,
                       &transition);
  return image;
}

VkQueryPool Props::MakeTimestamp(VkCommandBuffer commands) {
  VkQueryPool pool =
      Keep(VK_CREATE(device_, QueryPool,
                     {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, 1}));
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
  return pool;
}

VkDeviceMemory Props::Allocate(const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted) {
  VkPhysicalDeviceMemoryProperties types;
  vkGetPhysicalDeviceMemoryProperties(device_.gpu(), &types);
  uint32_t type = 0;
  while ((needs.memoryTypeBits >> type & 1) == 0 ||
         (types.memoryTypes[type].propertyFlags & wanted) != wanted)
    ++type;
  const VkMemoryAllocateFlagsInfo addressed{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                            VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return Keep(Create(
      device_, "vkAllocateMemory", vkAllocateMemory, vkFreeMemory,
      {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, has_addresses_ ? &addressed : nullptr, needs.size, type}));
}

VkDeviceMemory Props::AddBuffer(const std::string& name, VkDeviceMemory memory, VkBufferUsageFlags usage) {
  if (has_addresses_) usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBuffer buffer = buffers_[name] = Keep(
      VK_CREATE(device_, Buffer, {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBufferBytes, usage}));
  device_.Name(VK_OBJECT_TYPE_BUFFER, buffer, name);
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  if (memory == VK_NULL_HANDLE) {
    memory = Allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    void* bytes = nullptr;
    VK_CHECK(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &bytes));
    std::memset(bytes, 0, kBufferBytes);
    contents_[name] = bytes;
  }
  VK_CHECK(vkBindBufferMemory(device_, buffer, memory, 0));
  return memory;
}

VkPipeline Props::MakePipeline(const std::string& shader, VkPipelineLayout layout) {
  const Bytes code = ReadFile(shader + ".spv");
  if (code.empty()) Reject("there is no step or shader " + shader);
  const auto module = VK_CREATE(device_, ShaderModule,
                                {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                 reinterpret_cast<const uint32_t*>(code.data())});
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                             VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                   .layout = layout};
  if (uses_descriptor_buffers_) info.flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
  VkPipeline pipeline{};
  VK_CHECK(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  return Keep(Own(device_, pipeline, vkDestroyPipeline));
}

}  // namespace vkplay
