#include "examples/histogram/gpu.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

namespace {

void Check(VkResult result, int line = __builtin_LINE()) {
  if (result >= VK_SUCCESS) return;
  throw std::runtime_error("Vulkan error " + std::to_string(result) + " at gpu.cc:" + std::to_string(line));
}

bool HasExtension(VkPhysicalDevice device, std::string_view name) {
  uint32_t count = 0;
  Check(vkEnumerateDeviceExtensionProperties(device, nullptr, &count, nullptr));
  std::vector<VkExtensionProperties> extensions(count);
  Check(vkEnumerateDeviceExtensionProperties(device, nullptr, &count, extensions.data()));
  return std::ranges::any_of(extensions,
                             [&](const auto& extension) { return extension.extensionName == name; });
}

uint32_t HostMemoryType(VkPhysicalDevice device, uint32_t allowed_types) {
  constexpr VkFlags kWanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(device, &memory);
  for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    if ((allowed_types >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & kWanted) == kWanted)
      return type;
  }
  throw std::runtime_error("the device has no memory that the host can see");
}

}  // namespace

template <typename Info, typename Handle>
Handle Gpu::Make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                 void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
  Handle handle = VK_NULL_HANDLE;
  Check(create(device_, &info, nullptr, &handle));
  cleanups_.emplace_back([=, device = device_] { destroy(device, handle, nullptr); });
  return handle;
}

Gpu::Gpu(size_t buffer_bytes) {
  ChooseDevice();
  OpenDevice();
  MakeBuffer(buffer_bytes);
  MakeDescriptors();
}

void Gpu::ChooseDevice() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  Check(vkCreateInstance(&info, nullptr, &instance));
  cleanups_.emplace_back([=] { vkDestroyInstance(instance, nullptr); });

  uint32_t count = 1;
  Check(vkEnumeratePhysicalDevices(instance, &count, &physical_device_));
  if (count == 0) throw std::runtime_error("there is no Vulkan device");

  vkGetPhysicalDeviceQueueFamilyProperties(physical_device_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical_device_, &count, families.data());
  while ((families.at(queue_family_).queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) ++queue_family_;
}

void Gpu::OpenDevice() {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family_,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  // Before Vulkan 1.3, a shader with a printf needs this.
  const char* extension = VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = HasExtension(physical_device_, extension) ? 1U : 0U,
                                .ppEnabledExtensionNames = &extension};
  Check(vkCreateDevice(physical_device_, &info, nullptr, &device_));
  cleanups_.emplace_back([device = device_] { vkDestroyDevice(device, nullptr); });
}

void Gpu::MakeBuffer(size_t bytes) {
  buffer_ = Make(vkCreateBuffer, vkDestroyBuffer,
                 {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                  .size = bytes,
                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device_, buffer_, &needs);
  VkDeviceMemory memory = Make(vkAllocateMemory, vkFreeMemory,
                               {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                .allocationSize = needs.size,
                                .memoryTypeIndex = HostMemoryType(physical_device_, needs.memoryTypeBits)});
  Check(vkBindBufferMemory(device_, buffer_, memory, 0));
  Check(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &memory_));
}

void Gpu::MakeDescriptors() {
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                             VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayout set_layout = Make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                          {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = 1,
                                           .pBindings = &binding});
  layout_ = Make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                 {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                  .setLayoutCount = 1,
                  .pSetLayouts = &set_layout});

  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  VkDescriptorPool pool = Make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                .maxSets = 1,
                                .poolSizeCount = 1,
                                .pPoolSizes = &size});
  const VkDescriptorSetAllocateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &set_layout};
  Check(vkAllocateDescriptorSets(device_, &set, &descriptors_));

  const VkDescriptorBufferInfo whole{buffer_, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = descriptors_,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = &whole};
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);
}

VkPipeline Gpu::MakePipeline(std::span<const uint32_t> shader) {
  VkShaderModule module = Make(vkCreateShaderModule, vkDestroyShaderModule,
                               {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = shader.size_bytes(),
                                .pCode = shader.data()});
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main"},
      .layout = layout_};
  VkPipeline pipeline = VK_NULL_HANDLE;
  Check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  cleanups_.emplace_back([=, device = device_] { vkDestroyPipeline(device, pipeline, nullptr); });
  return pipeline;
}

void Gpu::Dispatch(std::span<const uint32_t> shader, uint32_t groups_x, uint32_t groups_y) {
  VkCommandPool pool =
      Make(vkCreateCommandPool, vkDestroyCommandPool,
           {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue_family_});
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Check(vkAllocateCommandBuffers(device_, &allocation, &commands));

  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  Check(vkBeginCommandBuffer(commands, &begin));
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, MakePipeline(shader));
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &descriptors_, 0, nullptr);
  vkCmdDispatch(commands, groups_x, groups_y, 1);
  const VkMemoryBarrier to_host{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                       &to_host, 0, nullptr, 0, nullptr);
  Check(vkEndCommandBuffer(commands));

  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device_, queue_family_, 0, &queue);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  Check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  Check(vkQueueWaitIdle(queue));
}
