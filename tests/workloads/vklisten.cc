// A program that was written for the validation layer's printf, and prints what its callbacks are given.
//
//   vklisten SHADER.spv GROUPS [OPTION]...
//
// It dispatches a shader that has no bindings from a primary command buffer, and then from a secondary, with
// a pipeline for each.
//
//   NAME=VALUE   A setting for the validation layer: true, false or a number
//   count        Only counts the shader's messages
//   locked       Holds a recursive lock while it submits and waits, which its callback takes too
//   stalled      Its first callback waits while another thread runs the work kStalledSubmits times more
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {
namespace {

constexpr int kStalledSubmits = 20;

class Program {
 public:
  Program(const char* shader, uint32_t groups, std::set<std::string> options) : options_(std::move(options)) {
    CreateInstance();
    CreateDevice();
    Record(shader, groups);
  }

  void Run() {
    std::unique_lock lock(mutex_, std::defer_lock);
    if (options_.contains("locked")) lock.lock();
    Submit();
    VK_CHECK(vkQueueWaitIdle(queue_));
    std::printf("waited: %" PRIu64 " messages\n", messages_);
    VK_CHECK(vkQueueWaitIdle(queue_));
    std::printf("in all: %" PRIu64 " messages\n", messages_);
  }

 private:
  void CreateInstance() {
    std::deque<std::pair<std::string, uint32_t>> values;
    std::vector<VkLayerSettingEXT> settings;
    for (const std::string& option : options_) {
      const size_t equals = option.find('=');
      if (equals == std::string::npos) continue;
      const std::string text = option.substr(equals + 1);
      const bool is_bool = text == "true" || text == "false";
      const auto& [name, value] =
          values.emplace_back(option.substr(0, equals), is_bool ? text == "true" : std::stoul(text));
      settings.push_back({"VK_LAYER_KHRONOS_validation", name.c_str(),
                          is_bool ? VK_LAYER_SETTING_TYPE_BOOL32_EXT : VK_LAYER_SETTING_TYPE_UINT32_EXT, 1,
                          &value});
    }
    const VkLayerSettingsCreateInfoEXT chained{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr,
                                               Count(settings), settings.data()};
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_3};
    const char* const extensions[] = {"VK_EXT_debug_utils", "VK_EXT_debug_report"};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = &chained,
                                    .pApplicationInfo = &application,
                                    .enabledExtensionCount = Count(extensions),
                                    .ppEnabledExtensionNames = extensions};
    VkInstance instance{};
    VK_CHECK(vkCreateInstance(&info, nullptr, &instance));
    instance_ = {instance, [](VkInstance owned) { vkDestroyInstance(owned, nullptr); }};
    messenger_ = VK_CREATE(instance, DebugUtilsMessengerEXT,
                           {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                            .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
                            .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                            .pfnUserCallback = OnMessage,
                            .pUserData = this});
    report_callback_ = VK_CREATE(instance, DebugReportCallbackEXT,
                                 {VK_STRUCTURE_TYPE_DEBUG_REPORT_CALLBACK_CREATE_INFO_EXT, nullptr,
                                  VK_DEBUG_REPORT_INFORMATION_BIT_EXT, OnReport, this});
  }

  void CreateDevice() {
    uint32_t count = 1;
    VkPhysicalDevice gpu{};
    if (vkEnumeratePhysicalDevices(instance_, &count, &gpu) < 0 || count == 0)
      Fail("there is no Vulkan device");
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
    VkDevice device{};
    VK_CHECK(vkCreateDevice(gpu, &info, nullptr, &device));
    device_ = {device, [](VkDevice owned) { vkDestroyDevice(owned, nullptr); }};
    vkGetDeviceQueue(device, 0, 0, &queue_);
  }

  void Record(const char* shader, uint32_t groups) {
    std::vector<uint32_t> code;
    std::ifstream file(shader, std::ios::binary);
    for (uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);) code.push_back(word);
    if (code.empty()) Reject(std::string("can't read ") + shader);
    VkDevice device = device_;
    module_ = VK_CREATE(
        device, ShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size() * sizeof code[0], code.data()});
    layout_ = VK_CREATE(device, PipelineLayout, {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO});
    done_ = VK_CREATE(device, Event, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    pool_ = MakeCommandPool(device);

    const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBuffer secondary = AllocateCommands(device, pool_, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    BeginCommands(secondary, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inherited);
    Dispatch(secondary, "inner", groups);
    VK_CHECK(vkEndCommandBuffer(secondary));

    primary_ = AllocateCommands(device, pool_);
    BeginCommands(primary_, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    Dispatch(primary_, "outer", groups);
    vkCmdExecuteCommands(primary_, 1, &secondary);
    vkCmdSetEvent(primary_, done_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    VK_CHECK(vkEndCommandBuffer(primary_));
    Name(VK_OBJECT_TYPE_COMMAND_BUFFER, primary_, "primary");
    Name(VK_OBJECT_TYPE_COMMAND_BUFFER, secondary, "secondary");
  }

  void Dispatch(VkCommandBuffer commands, const char* pipeline_name, uint32_t groups) {
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                  VK_SHADER_STAGE_COMPUTE_BIT, module_, "main"},
        .layout = layout_};
    VkPipeline pipeline{};
    VK_CHECK(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    pipelines_.push_back(Own(device_, pipeline, vkDestroyPipeline));
    Name(VK_OBJECT_TYPE_PIPELINE, pipeline, pipeline_name);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdDispatch(commands, groups, 1, 1);
  }

  void Name(VkObjectType type, const void* object, const char* name) {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                             type, reinterpret_cast<uint64_t>(object), name};
    VK_CHECK(VK_FN(instance_, vkSetDebugUtilsObjectNameEXT)(device_, &info));
    names_[info.objectHandle] = name;
  }

  // Tells an object by its handle alone.
  const char* NameOf(uint64_t handle) const { return names_.contains(handle) ? names_.at(handle) : "-"; }

  void Submit() const {
    const VkSubmitInfo info{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &primary_};
    VK_CHECK(vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE));
  }

  // It watches an event, since a wait would deliver messages.
  void SubmitOverAndOver() const {
    for (int i = 0; i < kStalledSubmits; ++i) {
      while (vkGetEventStatus(device_, done_) == VK_EVENT_RESET) std::this_thread::yield();
      VK_CHECK(vkResetEvent(device_, done_));
      Submit();
    }
  }

  bool Prints(const char* text) const {
    return !options_.contains("count") || std::strstr(text, "[WARNING]");
  }

  static VkBool32 OnMessage(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                            VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                            const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
    auto& self = *static_cast<Program*>(user);
    if (std::strcmp(data->pMessageIdName, "VVL-DEBUG-PRINTF") != 0) return VK_FALSE;
    const std::lock_guard lock(self.mutex_);
    if (self.options_.erase("stalled") != 0) std::thread([&] { self.SubmitOverAndOver(); }).join();
    if (std::strstr(data->pMessage, "DebugPrintf:\n")) ++self.messages_;
    if (!self.Prints(data->pMessage)) return VK_FALSE;
    std::printf("messenger: id=%x", data->messageIdNumber);
    for (uint32_t i = 0; i < data->objectCount; ++i) {
      const VkDebugUtilsObjectNameInfoEXT& object = data->pObjects[i];
      std::printf(" %d:%s:%s", object.objectType, self.NameOf(object.objectHandle),
                  object.pObjectName ? object.pObjectName : "-");
    }
    std::printf(" | %s\n", data->pMessage);
    return VK_FALSE;
  }

  static VkBool32 OnReport(VkDebugReportFlagsEXT /*flags*/, VkDebugReportObjectTypeEXT type, uint64_t object,
                           size_t location, int32_t code, const char* layer, const char* text, void* user) {
    const auto& self = *static_cast<const Program*>(user);
    if (std::strcmp(layer, "Validation") == 0 && self.Prints(text))
      std::printf("report: id=%zx code=%d %d:%s | %s\n", location, code, type, self.NameOf(object), text);
    return VK_FALSE;
  }

  std::set<std::string> options_;
  std::recursive_mutex mutex_;
  uint64_t messages_ = 0;
  std::map<uint64_t, const char*> names_;

  Owned<VkInstance> instance_;
  Owned<VkDebugUtilsMessengerEXT> messenger_;
  Owned<VkDebugReportCallbackEXT> report_callback_;
  Owned<VkDevice> device_;
  VkQueue queue_{};
  Owned<VkShaderModule> module_;
  Owned<VkPipelineLayout> layout_;
  std::vector<Owned<VkPipeline>> pipelines_;
  Owned<VkEvent> done_;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer primary_{};
};

}  // namespace
}  // namespace vkplay

int main(int argc, char** argv) {
  if (argc < 3) vkplay::Reject("usage: vklisten SHADER.spv GROUPS [NAME=VALUE|count|locked|stalled]...");
  vkplay::Program(argv[1], static_cast<uint32_t>(std::stoul(argv[2])), {argv + 3, argv + argc}).Run();
}
