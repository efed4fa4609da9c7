// vkplay: an ordinary Vulkan program that knows nothing about shaderlog.
// It runs the given SPIR-V in the ways real programs do, then prints its time and a checksum of its buffers.
//
// Shaders see: the last descriptor set, with storage buffers at bindings 0 and 1 (`--words` uints each;
// binding 0 starts as 0,1,2,..., binding 1 as zeros), and push constants {uint command; uint frame; ...; uint
// last = 0xC0FFEE}.
#include <unistd.h>
#include <vulkan/vulkan.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "tests/workloads/vkplay/window.h"

namespace {

constexpr const char* kUsage = R"(usage: vkplay SHADER.spv [FRAGMENT.spv] [--option[=value]]...
  --groups=X[,Y,Z]   workgroups per dispatch (1)       --commands=N    dispatches or draws per frame (1)
  --frames=N         submits, each waited for (1)      --fps=N         pace the frames
  --draw=W,H         draw 3 vertices into W x H        --entry=A[,B]   entry point names (main)
  --words=N          uints per buffer (65536)          --sets=N|all    descriptor sets in the layout (1)
  --push=N|all       push constant bytes (16)          --api=MINOR     Vulkan 1.MINOR (3); 0 enables no features
  --resubmit         record once, submit every frame   --secondary     record into a secondary command buffer
  --indirect         vkCmdDispatchIndirect             --no-barriers   no barrier between dispatches
  --ping-pong        swap the two bindings each command
  --name=TEXT        debug name of binding 1's buffer  --label=TEXT    debug label around the commands
  --messages         print debug-utils messages        --count         count printf messages, print none
  --present          submit the work twice each frame, then present to a window
  --die=kill|segv|exit   end that way right after the last wait, destroying nothing
)";

#define CHECK(call)                                          \
  if (VkResult result = (call); result != VK_SUCCESS) {      \
    std::fprintf(stderr, "vkplay: %s: %d\n", #call, result); \
    std::exit(3);                                            \
  }

struct Options {
  std::vector<std::string> files;
  std::map<std::string, std::string> values;

  bool has(const std::string& key) const { return values.count(key) != 0; }
  std::string text(const std::string& key, size_t index, const std::string& fallback) const {
    if (!has(key)) return fallback;
    std::string rest = values.at(key) + ",";
    for (; index > 0; --index) rest.erase(0, rest.find(',') + 1);
    return rest.empty() ? fallback : rest.substr(0, rest.find(','));
  }
  uint32_t number(const std::string& key, uint32_t fallback, size_t index = 0) const {
    return static_cast<uint32_t>(std::stoul(text(key, index, std::to_string(fallback))));
  }
  uint32_t number_or_all(const std::string& key, uint32_t fallback, uint32_t all) const {
    return text(key, 0, "") == "all" ? all : number(key, fallback);
  }
};

struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  uint32_t* words;
};

Options options;
uint64_t printf_messages = 0;
VkInstance instance;
VkDebugUtilsMessengerEXT messenger;
VkPhysicalDevice gpu;
VkPhysicalDeviceProperties properties;
VkDevice device;
VkQueue queue;

#define INSTANCE_FN(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT,
                    const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  const bool is_printf = data->pMessageIdName && std::strstr(data->pMessageIdName, "DEBUG-PRINTF");
  const bool is_info = severity == VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT;
  printf_messages += is_printf && is_info;
  if (!is_info || (is_printf && options.has("messages"))) std::printf("message: %s\n", data->pMessage);
  return VK_FALSE;
}

void open_device() {
  const uint32_t minor = options.number("api", 3);
  VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                        .pApplicationName = "vkplay",
                        .apiVersion = VK_MAKE_API_VERSION(0, 1, minor, 0)};
  const char* extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, "VK_KHR_surface", "VK_KHR_xcb_surface"};
  VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &app,
                                     .enabledExtensionCount = options.has("present") ? 3u : 1u,
                                     .ppEnabledExtensionNames = extensions};
  CHECK(vkCreateInstance(&instance_info, nullptr, &instance));
  if (options.has("messages") || options.has("count")) {
    VkDebugUtilsMessengerCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                            .messageSeverity = 0x1110,
                                            .messageType = 0x3,
                                            .pfnUserCallback = on_message};
    CHECK(INSTANCE_FN(vkCreateDebugUtilsMessengerEXT)(instance, &info, nullptr, &messenger));
  }
  uint32_t one = 1;
  if (vkEnumeratePhysicalDevices(instance, &one, &gpu) < 0 || one == 0) CHECK(VK_ERROR_INITIALIZATION_FAILED);
  vkGetPhysicalDeviceProperties(gpu, &properties);

  const float priority = 1;
  VkDeviceQueueCreateInfo queue_info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  VkPhysicalDeviceFeatures supported;
  vkGetPhysicalDeviceFeatures(gpu, &supported);
  VkPhysicalDeviceFeatures features{.shaderFloat64 = supported.shaderFloat64,
                                    .shaderInt64 = supported.shaderInt64};
  const char* non_semantic = VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME;
  uint32_t count = 1024;
  std::vector<VkExtensionProperties> offered(count);
  CHECK(vkEnumerateDeviceExtensionProperties(gpu, nullptr, &count, offered.data()));
  const bool has_non_semantic =
      std::ranges::any_of(offered, [&](auto& e) { return !std::strcmp(e.extensionName, non_semantic); });
  std::vector<const char*> enabled;
  if (has_non_semantic) enabled.push_back(non_semantic);
  if (options.has("present")) enabled.push_back("VK_KHR_swapchain");
  VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue_info,
                                 .enabledExtensionCount = vkplay::Count(enabled),
                                 .ppEnabledExtensionNames = enabled.data(),
                                 .pEnabledFeatures = minor ? &features : nullptr};
  CHECK(vkCreateDevice(gpu, &device_info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
}

Buffer make_buffer(uint32_t words) {
  Buffer buffer{};
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                          .size = words * 4ull,
                          .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  CHECK(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  vkGetPhysicalDeviceMemoryProperties(gpu, &memory);
  constexpr uint32_t kHost = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & kHost) != kHost)
    ++type;
  VkMemoryAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
  CHECK(vkAllocateMemory(device, &allocation, nullptr, &buffer.memory));
  CHECK(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  CHECK(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void**>(&buffer.words)));
  std::memset(buffer.words, 0, words * 4ull);
  return buffer;
}

VkShaderModule load_module(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes{std::istreambuf_iterator<char>(file), {}};
  if (bytes.empty()) CHECK(VK_ERROR_INITIALIZATION_FAILED);
  std::vector<uint32_t> code(bytes.size() / 4);
  std::memcpy(code.data(), bytes.data(), code.size() * 4);
  VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = code.size() * 4,
                                .pCode = code.data()};
  VkShaderModule module;
  CHECK(vkCreateShaderModule(device, &info, nullptr, &module));
  return module;
}

VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits bit, VkShaderModule module,
                                      const std::string& entry) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = bit,
          .module = module,
          .pName = entry.c_str()};
}

// One module serves both stages when only one file is given. Modules are destroyed as soon as the pipeline
// exists.
VkPipeline make_pipeline(VkPipelineLayout layout, VkRenderPass pass, VkExtent2D size) {
  const std::string entries[] = {options.text("entry", 0, "main"), options.text("entry", 1, "main")};
  VkShaderModule first = load_module(options.files[0]);
  VkShaderModule second = options.files.size() > 1 ? load_module(options.files[1]) : first;
  VkPipeline pipeline;
  if (!pass) {
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, first, entries[0]),
                                     .layout = layout};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  } else {
    const VkPipelineShaderStageCreateInfo stages[] = {
        stage(VK_SHADER_STAGE_VERTEX_BIT, first, entries[0]),
        stage(VK_SHADER_STAGE_FRAGMENT_BIT, second, entries[1])};
    const VkViewport viewport{0, 0, float(size.width), float(size.height), 0, 1};
    const VkRect2D scissor{{}, size};
    VkPipelineVertexInputStateCreateInfo input{.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo view{.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                           .viewportCount = 1,
                                           .pViewports = &viewport,
                                           .scissorCount = 1,
                                           .pScissors = &scissor};
    VkPipelineRasterizationStateCreateInfo raster{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                      .stageCount = 2,
                                      .pStages = stages,
                                      .pVertexInputState = &input,
                                      .pInputAssemblyState = &assembly,
                                      .pViewportState = &view,
                                      .pRasterizationState = &raster,
                                      .pMultisampleState = &samples,
                                      .layout = layout,
                                      .renderPass = pass};
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  }
  if (second != first) vkDestroyShaderModule(device, second, nullptr);
  vkDestroyShaderModule(device, first, nullptr);
  return pipeline;
}

void barrier(VkCommandBuffer commands, VkPipelineStageFlags to, VkAccessFlags access) {
  VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT, access};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, to, 0, 1, &memory, 0, nullptr, 0,
                       nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const size_t equals = word.find('=');
    if (word.rfind("--", 0) != 0)
      options.files.push_back(word);
    else if (!std::strstr(kUsage,
                          (word.substr(0, equals) + (equals == std::string::npos ? " " : "=")).c_str()))
      return std::fputs(kUsage, stderr), 2;
    else
      options.values[word.substr(2, equals - 2)] = equals == std::string::npos ? "" : word.substr(equals + 1);
  }
  if (options.files.empty()) return std::fputs(kUsage, stderr), 2;
  open_device();

  const uint32_t words = options.number("words", 65536), frames = options.number("frames", 1);
  const uint32_t set_count = options.number_or_all("sets", 1, properties.limits.maxBoundDescriptorSets);
  const uint32_t push_bytes = options.number_or_all("push", 16, properties.limits.maxPushConstantsSize);
  const uint32_t groups[] = {options.number("groups", 1), options.number("groups", 1, 1),
                             options.number("groups", 1, 2)};
  const bool draws = options.has("draw");
  const VkExtent2D size{options.number("draw", 1), options.number("draw", 1, 1)};
  const VkShaderStageFlags stages =
      draws ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
  const VkPipelineBindPoint bind_point =
      draws ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;

  const Buffer buffers[] = {make_buffer(words), make_buffer(words), make_buffer(3)};
  for (uint32_t i = 0; i < words; ++i) buffers[0].words[i] = i;
  std::copy_n(groups, 3, buffers[2].words);
  if (options.has("name")) {
    VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                       VK_OBJECT_TYPE_BUFFER, uint64_t(buffers[1].handle),
                                       options.values["name"].c_str()};
    CHECK(INSTANCE_FN(vkSetDebugUtilsObjectNameEXT)(device, &name));
  }

  const VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stages},
                                                   {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stages}};
  VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
  VkDescriptorSetLayout empty_set, buffer_set;
  CHECK(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &empty_set));
  set_info.bindingCount = 2, set_info.pBindings = bindings;
  CHECK(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &buffer_set));
  std::vector<VkDescriptorSetLayout> set_layouts(set_count, empty_set);
  set_layouts.back() = buffer_set;
  const VkPushConstantRange push_range{stages, 0, push_bytes};
  VkPipelineLayoutCreateInfo layout_info{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         nullptr,
                                         0,
                                         set_count,
                                         set_layouts.data(),
                                         1,
                                         &push_range};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

  const VkDescriptorPoolSize pool_size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 4};
  VkDescriptorPoolCreateInfo pool_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 2, 1, &pool_size};
  VkDescriptorPool descriptor_pool;
  CHECK(vkCreateDescriptorPool(device, &pool_info, nullptr, &descriptor_pool));
  VkDescriptorSet sets[2];
  for (uint32_t swapped : {0, 1}) {
    VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptor_pool,
                                     1, &buffer_set};
    CHECK(vkAllocateDescriptorSets(device, &info, &sets[swapped]));
    const VkDescriptorBufferInfo ranges[] = {{buffers[swapped].handle, 0, VK_WHOLE_SIZE},
                                             {buffers[!swapped].handle, 0, VK_WHOLE_SIZE}};
    VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = sets[swapped],
                               .descriptorCount = 2,
                               .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                               .pBufferInfo = ranges};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }

  VkRenderPass pass = VK_NULL_HANDLE;
  VkFramebuffer framebuffer = VK_NULL_HANDLE;
  if (draws) {
    const VkSubpassDescription subpass{.pipelineBindPoint = bind_point};
    VkRenderPassCreateInfo pass_info{
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .subpassCount = 1, .pSubpasses = &subpass};
    CHECK(vkCreateRenderPass(device, &pass_info, nullptr, &pass));
    VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                 .renderPass = pass,
                                 .width = size.width,
                                 .height = size.height,
                                 .layers = 1};
    CHECK(vkCreateFramebuffer(device, &info, nullptr, &framebuffer));
  }
  VkPipeline pipeline = make_pipeline(layout, pass, size);

  VkCommandPoolCreateInfo command_pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandPool command_pool;
  CHECK(vkCreateCommandPool(device, &command_pool_info, nullptr, &command_pool));
  VkCommandBuffer primary, secondary;
  VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  CHECK(vkAllocateCommandBuffers(device, &allocation, &primary));
  allocation.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &secondary));
  VkFenceCreateInfo fence_info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence;
  CHECK(vkCreateFence(device, &fence_info, nullptr, &fence));

  // State is bound once and only the first word changes, so a layer that disturbs state changes the checksum.
  auto record_work = [&](VkCommandBuffer commands, uint32_t frame) {
    VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, nullptr};
    if (options.has("label")) {
      label.pLabelName = options.values["label"].c_str();
      INSTANCE_FN(vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
    }
    std::vector<uint32_t> push(push_bytes / 4);
    push[1] = frame, push.back() = 0xC0FFEE;
    vkCmdBindPipeline(commands, bind_point, pipeline);
    vkCmdPushConstants(commands, layout, stages, 0, push_bytes, push.data());
    const bool ping_pong = options.has("ping-pong"), barriers = !options.has("no-barriers"),
               indirect = options.has("indirect");
    for (uint32_t i = 0, count = options.number("commands", 1); i < count; ++i) {
      if (i == 0 || ping_pong)
        vkCmdBindDescriptorSets(commands, bind_point, layout, set_count - 1, 1, &sets[i % 2], 0, nullptr);
      vkCmdPushConstants(commands, layout, stages, 0, 4, &i);
      if (draws) {
        vkCmdDraw(commands, 3, 1, 0, 0);
        continue;
      }
      if (i > 0 && barriers)
        barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
      if (indirect)
        vkCmdDispatchIndirect(commands, buffers[2].handle, 0);
      else
        vkCmdDispatch(commands, groups[0], groups[1], groups[2]);
    }
    if (label.pLabelName) INSTANCE_FN(vkCmdEndDebugUtilsLabelEXT)(commands);
  };
  auto record = [&](uint32_t frame) {
    CHECK(vkResetCommandPool(device, command_pool, 0));
    VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(primary, &begin));
    const bool nested = options.has("secondary");
    VkRenderPassBeginInfo pass_begin{
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, size}};
    if (draws)
      vkCmdBeginRenderPass(
          primary, &pass_begin,
          nested ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
    if (nested) {
      VkCommandBufferInheritanceInfo inherited{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                               .renderPass = pass};
      begin.flags = draws ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0,
      begin.pInheritanceInfo = &inherited;
      CHECK(vkBeginCommandBuffer(secondary, &begin));
      record_work(secondary, frame);
      CHECK(vkEndCommandBuffer(secondary));
      vkCmdExecuteCommands(primary, 1, &secondary);
    } else {
      record_work(primary, frame);
    }
    if (draws)
      vkCmdEndRenderPass(primary);
    else
      barrier(primary, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    CHECK(vkEndCommandBuffer(primary));
  };

  auto window = options.has("present") ? std::make_unique<vkplay::Window>(instance, gpu, device) : nullptr;
  using Clock = std::chrono::steady_clock;
  std::vector<double> frame_ms;
  const auto start = Clock::now();
  for (uint32_t frame = 0; frame < frames; ++frame) {
    if (options.has("fps"))
      std::this_thread::sleep_until(start +
                                    std::chrono::microseconds(1000000ull * frame / options.number("fps", 1)));
    const auto frame_start = Clock::now();
    if (frame == 0 || !options.has("resubmit")) record(frame);
    VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &primary};
    CHECK(vkQueueSubmit(queue, 1, &submit, fence));
    CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(device, 1, &fence));
    if (window) {
      const vkplay::Window::Turn turn = window->Acquire();
      const VkCommandBuffer both[] = {primary, turn.prepare};
      submit.commandBufferCount = turn.prepare ? 2 : 1, submit.pCommandBuffers = both;
      submit.signalSemaphoreCount = 1, submit.pSignalSemaphores = &turn.ready;
      CHECK(vkQueueSubmit(queue, 1, &submit, fence));
      window->Present(queue);
      CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
      CHECK(vkResetFences(device, 1, &fence));
    }
    frame_ms.push_back(std::chrono::duration<double, std::milli>(Clock::now() - frame_start).count());
  }
  const std::string death = options.text("die", 0, "");
  if (death == "kill") std::raise(SIGKILL);
  if (death == "segv") std::raise(SIGSEGV);
  if (death == "exit") _exit(0);

  CHECK(vkDeviceWaitIdle(device));
  uint32_t checksum = 2166136261;
  for (int which : {0, 1})
    for (uint32_t i = 0; i < words; ++i) checksum = (checksum ^ buffers[which].words[i]) * 16777619;
  window.reset();
  vkDestroyFence(device, fence, nullptr);
  vkDestroyCommandPool(device, command_pool, nullptr);
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyFramebuffer(device, framebuffer, nullptr);
  vkDestroyRenderPass(device, pass, nullptr);
  vkDestroyDescriptorPool(device, descriptor_pool, nullptr);
  vkDestroyPipelineLayout(device, layout, nullptr);
  vkDestroyDescriptorSetLayout(device, empty_set, nullptr);
  vkDestroyDescriptorSetLayout(device, buffer_set, nullptr);
  for (const Buffer& buffer : buffers)
    vkDestroyBuffer(device, buffer.handle, nullptr), vkFreeMemory(device, buffer.memory, nullptr);
  vkDestroyDevice(device, nullptr);
  const double total_ms = std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  if (messenger) INSTANCE_FN(vkDestroyDebugUtilsMessengerEXT)(instance, messenger, nullptr);
  vkDestroyInstance(instance, nullptr);

  std::sort(frame_ms.begin(), frame_ms.end());
  std::printf("vkplay: checksum=%08x messages=%llu total_ms=%.2f median_frame_ms=%.4f device=%s\n", checksum,
              static_cast<unsigned long long>(printf_messages), total_ms, frame_ms[frame_ms.size() / 2],
              properties.deviceName);
}
