#include "agent/layer/debug_utils/debug_utils.h"

#include "agent/layer/commands/command_buffer.h"
#include "agent/layer/dispatch/instance.h"
#include "agent/layer/submit/queues.h"
#include "lib/filter/names.h"

namespace shaderlog::agent {
namespace {

std::string_view TextOf(const char* text) { return text != nullptr ? text : ""; }

template <typename Handle, typename State>
std::shared_ptr<State> FindNamed(const ObjectMap<Handle, State>& objects, uint64_t handle) {
  return objects.Find(reinterpret_cast<Handle>(handle));
}

void Name(Device& device, const VkDebugUtilsObjectNameInfoEXT& info) {
  const std::string_view name = TextOf(info.pObjectName);
  auto& pipelines = device.part<Pipelines>();
  if (info.objectType == VK_OBJECT_TYPE_PIPELINE) {
    if (const auto pipeline = FindNamed(pipelines.pipelines, info.objectHandle)) pipeline->Name(name);
  } else if (info.objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    if (const auto module = FindNamed(pipelines.modules, info.objectHandle))
      module->Name(name, device.capture().shaders());
  } else if (info.objectType == VK_OBJECT_TYPE_BUFFER) {
    auto* buffer = reinterpret_cast<VkBuffer>(info.objectHandle);
    device.Notify(&NameObserver::OnBufferNamed, buffer, WithoutDawnPrefix(name));
  } else if (info.objectType == VK_OBJECT_TYPE_IMAGE) {
    auto* image = reinterpret_cast<VkImage>(info.objectHandle);
    device.Notify(&NameObserver::OnImageNamed, image, WithoutDawnPrefix(name));
  } else if (info.objectType == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    device.Notify(&NameObserver::OnCommandBufferNamed, reinterpret_cast<VkCommandBuffer>(info.objectHandle),
                  name);
  }
  const auto object = info.objectType == VK_OBJECT_TYPE_SHADER_EXT
                          ? FindNamed(pipelines.shader_objects, info.objectHandle)
                          : nullptr;
  if (object) {
    for (const StageShader& shader : object->needs().shaders)
      device.capture().shaders().Name(shader.id, name);
  }
  if (object || info.objectType == VK_OBJECT_TYPE_PIPELINE || info.objectType == VK_OBJECT_TYPE_SHADER_MODULE)
    ++pipelines.names_given;
}

VkResult SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  const DeviceEntry& entry = DeviceEntry::Of(handle);
  if (entry.captured) entry.captured->Guard([&] { Name(*entry.captured, *info); });
  return entry.next.SetDebugUtilsObjectNameEXT != nullptr
             ? entry.next.SetDebugUtilsObjectNameEXT(handle, info)
             : VK_SUCCESS;
}

void CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT* label) {
  const DeviceEntry& entry = DeviceEntry::Of(handle);
  if (entry.next.CmdBeginDebugUtilsLabelEXT != nullptr) entry.next.CmdBeginDebugUtilsLabelEXT(handle, label);
  if (entry.captured)
    CommandBuffer::Of(handle).Add(Recording::BeginLabel{std::string(TextOf(label->pLabelName))});
}

void CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle) {
  const DeviceEntry& entry = DeviceEntry::Of(handle);
  if (entry.next.CmdEndDebugUtilsLabelEXT != nullptr) entry.next.CmdEndDebugUtilsLabelEXT(handle);
  if (entry.captured) CommandBuffer::Of(handle).Add(Recording::EndLabel{});
}

template <typename Change>
void ChangeQueueLabels(const DeviceEntry& entry, VkQueue handle, Change change) {
  if (!entry.captured) return;
  const auto queue = entry.captured->part<Queues>().queues.Find(handle);
  if (!queue) return;  // There was no memory to add it.
  const MutexLock lock(queue->mutex);
  change(queue->queue_labels);
}

void QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  const DeviceEntry& entry = DeviceEntry::Of(queue);
  if (entry.next.QueueBeginDebugUtilsLabelEXT != nullptr)
    entry.next.QueueBeginDebugUtilsLabelEXT(queue, label);
  ChangeQueueLabels(entry, queue, [&](LabelStack& labels) { labels.Begin(TextOf(label->pLabelName)); });
}

void QueueEndDebugUtilsLabelEXT(VkQueue queue) {
  const DeviceEntry& entry = DeviceEntry::Of(queue);
  if (entry.next.QueueEndDebugUtilsLabelEXT != nullptr) entry.next.QueueEndDebugUtilsLabelEXT(queue);
  ChangeQueueLabels(entry, queue, [](LabelStack& labels) { labels.End(); });
}

VkResult CreateDebugUtilsMessengerEXT(VkInstance handle, const VkDebugUtilsMessengerCreateInfoEXT* info,
                                      const VkAllocationCallbacks* allocator,
                                      VkDebugUtilsMessengerEXT* messenger) {
  Instance& instance = Instance::Of(handle);
  const VkResult result = instance.next.CreateDebugUtilsMessengerEXT(handle, info, allocator, messenger);
  if (result == VK_SUCCESS)
    instance.messengers.Insert(*messenger, std::make_shared<VkDebugUtilsMessengerCreateInfoEXT>(*info));
  return result;
}

void DestroyDebugUtilsMessengerEXT(VkInstance handle, VkDebugUtilsMessengerEXT messenger,
                                   const VkAllocationCallbacks* allocator) {
  Instance& instance = Instance::Of(handle);
  instance.messengers.Erase(messenger);
  instance.next.DestroyDebugUtilsMessengerEXT(handle, messenger, allocator);
}

VkResult CreateDebugReportCallbackEXT(VkInstance handle, const VkDebugReportCallbackCreateInfoEXT* info,
                                      const VkAllocationCallbacks* allocator,
                                      VkDebugReportCallbackEXT* callback) {
  Instance& instance = Instance::Of(handle);
  const VkResult result = instance.next.CreateDebugReportCallbackEXT(handle, info, allocator, callback);
  if (result == VK_SUCCESS)
    instance.report_callbacks.Insert(*callback, std::make_shared<VkDebugReportCallbackCreateInfoEXT>(*info));
  return result;
}

void DestroyDebugReportCallbackEXT(VkInstance handle, VkDebugReportCallbackEXT callback,
                                   const VkAllocationCallbacks* allocator) {
  Instance& instance = Instance::Of(handle);
  instance.report_callbacks.Erase(callback);
  instance.next.DestroyDebugReportCallbackEXT(handle, callback, allocator);
}

}  // namespace

Hooks DebugUtilsHooks() {
  return {SHADERLOG_HOOK(SetDebugUtilsObjectNameEXT),    SHADERLOG_HOOK(CmdBeginDebugUtilsLabelEXT),
          SHADERLOG_HOOK(CmdEndDebugUtilsLabelEXT),      SHADERLOG_HOOK(QueueBeginDebugUtilsLabelEXT),
          SHADERLOG_HOOK(QueueEndDebugUtilsLabelEXT),    SHADERLOG_HOOK(CreateDebugUtilsMessengerEXT),
          SHADERLOG_HOOK(DestroyDebugUtilsMessengerEXT), SHADERLOG_HOOK(CreateDebugReportCallbackEXT),
          SHADERLOG_HOOK(DestroyDebugReportCallbackEXT)};
}

}  // namespace shaderlog::agent
