// Names, labels and messengers. These hooks serve every device, captured or not.
#include "agent/layer/command_buffer.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/hook.h"
#include "agent/layer/queue.h"
#include "agent/layer/shader_module.h"
#include "agent/layer/watch/watcher.h"

namespace shaderlog::agent {
namespace {

std::string_view TextOf(const char* text) { return text != nullptr ? text : ""; }

template <typename Handle, typename State>
std::shared_ptr<State> FindNamed(const ObjectMap<Handle, State>& objects, uint64_t handle) {
  return objects.Find(reinterpret_cast<Handle>(handle));
}

// The label that the program gave, without what Dawn puts ahead of it: "DawnDbg=1;Dawn_Buffer_".
std::string_view OwnName(std::string_view name) {
  constexpr std::string_view kDawnPrefix = "Dawn_Buffer_";
  const size_t prefix = name.starts_with("Dawn") ? name.find(kDawnPrefix) : std::string_view::npos;
  return prefix == std::string_view::npos ? name : name.substr(prefix + kDawnPrefix.size());
}

void Name(Device& device, const VkDebugUtilsObjectNameInfoEXT& info) {
  const std::string_view name = TextOf(info.pObjectName);
  if (info.objectType == VK_OBJECT_TYPE_PIPELINE) {
    if (const auto pipeline = FindNamed(device.pipelines, info.objectHandle)) pipeline->Name(name);
  } else if (info.objectType == VK_OBJECT_TYPE_SHADER_MODULE) {
    if (const auto module = FindNamed(device.modules, info.objectHandle))
      module->Name(name, device.capture.shaders());
  } else if (info.objectType == VK_OBJECT_TYPE_BUFFER) {
    auto* buffer = reinterpret_cast<VkBuffer>(info.objectHandle);
    if (device.watcher) device.watcher->rules.Name(buffer, OwnName(name));
    if (device.hazards) device.hazards->buffers.Name(buffer, OwnName(name));
  }
#ifdef VK_EXT_shader_object
  const auto object = info.objectType == VK_OBJECT_TYPE_SHADER_EXT
                          ? FindNamed(device.shader_objects, info.objectHandle)
                          : nullptr;
  if (!object) return;
  for (const ShaderId shader : object->needs().shaders) device.capture.shaders().Name(shader, name);
#endif
}

VkResult SetDebugUtilsObjectNameEXT(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT* info) {
  const DeviceLink& link = DeviceLink::Of(handle);
  if (link.captured) link.captured->Guard([&] { Name(*link.captured, *info); });
  return link.next.SetDebugUtilsObjectNameEXT != nullptr ? link.next.SetDebugUtilsObjectNameEXT(handle, info)
                                                         : VK_SUCCESS;
}

void CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT* label) {
  const DeviceLink& link = DeviceLink::Of(handle);
  if (link.next.CmdBeginDebugUtilsLabelEXT != nullptr) link.next.CmdBeginDebugUtilsLabelEXT(handle, label);
  if (link.captured)
    CommandBuffer::Of(handle).Add(Recording::BeginLabel{std::string(TextOf(label->pLabelName))});
}

void CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle) {
  const DeviceLink& link = DeviceLink::Of(handle);
  if (link.next.CmdEndDebugUtilsLabelEXT != nullptr) link.next.CmdEndDebugUtilsLabelEXT(handle);
  if (link.captured) CommandBuffer::Of(handle).Add(Recording::EndLabel{});
}

template <typename Change>
void ChangeQueueLabels(const DeviceLink& link, VkQueue handle, Change change) {
  if (!link.captured) return;
  const auto queue = link.captured->queues.Find(handle);
  const std::lock_guard lock(queue->mutex);
  change(queue->queue_labels);
}

void QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT* label) {
  const DeviceLink& link = DeviceLink::Of(queue);
  if (link.next.QueueBeginDebugUtilsLabelEXT != nullptr) link.next.QueueBeginDebugUtilsLabelEXT(queue, label);
  ChangeQueueLabels(link, queue, [&](LabelStack& labels) { labels.Begin(TextOf(label->pLabelName)); });
}

void QueueEndDebugUtilsLabelEXT(VkQueue queue) {
  const DeviceLink& link = DeviceLink::Of(queue);
  if (link.next.QueueEndDebugUtilsLabelEXT != nullptr) link.next.QueueEndDebugUtilsLabelEXT(queue);
  ChangeQueueLabels(link, queue, [](LabelStack& labels) { labels.End(); });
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

}  // namespace

Hooks DebugUtilsHooks() {
  return {SHADERLOG_HOOK(SetDebugUtilsObjectNameEXT),   SHADERLOG_HOOK(CmdBeginDebugUtilsLabelEXT),
          SHADERLOG_HOOK(CmdEndDebugUtilsLabelEXT),     SHADERLOG_HOOK(QueueBeginDebugUtilsLabelEXT),
          SHADERLOG_HOOK(QueueEndDebugUtilsLabelEXT),   SHADERLOG_HOOK(CreateDebugUtilsMessengerEXT),
          SHADERLOG_HOOK(DestroyDebugUtilsMessengerEXT)};
}

}  // namespace shaderlog::agent
