// The next layer's functions.
#pragma once

#include <vulkan/vulkan_core.h>

// clang-format off
#define SHADERLOG_INSTANCE_FUNCTIONS(X) \
  X(DestroyInstance) X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties) \
  X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT)

#ifdef VK_EXT_shader_object
#define SHADERLOG_SHADER_OBJECT_FUNCTIONS(X) \
  X(CreateShadersEXT) X(DestroyShaderEXT) X(GetShaderBinaryDataEXT) X(CmdBindShadersEXT)
#else
#define SHADERLOG_SHADER_OBJECT_FUNCTIONS(X)
#endif

#ifdef VK_KHR_maintenance6
#define SHADERLOG_MAINTENANCE6_FUNCTIONS(X) \
  X(CmdPushConstants2KHR) X(CmdBindDescriptorSets2KHR) X(CmdPushDescriptorSet2KHR) \
  X(CmdPushDescriptorSetWithTemplate2KHR)
#else
#define SHADERLOG_MAINTENANCE6_FUNCTIONS(X)
#endif

#ifdef VK_KHR_pipeline_binary
#define SHADERLOG_PIPELINE_BINARY_FUNCTIONS(X) \
  X(GetPipelineKeyKHR) X(CreatePipelineBinariesKHR) X(DestroyPipelineBinaryKHR)
#else
#define SHADERLOG_PIPELINE_BINARY_FUNCTIONS(X)
#endif

#define SHADERLOG_DEVICE_FUNCTIONS(X) \
  X(DestroyDevice) X(DeviceWaitIdle) X(GetDeviceQueue) X(GetDeviceQueue2) \
  X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(QueuePresentKHR) \
  X(CreateFence) X(DestroyFence) X(ResetFences) X(WaitForFences) X(GetFenceStatus) \
  X(CreateSemaphore) X(SignalSemaphore) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(DestroySemaphore) \
  X(GetEventStatus) X(DestroyEvent) \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) X(GetBufferDeviceAddress) \
  X(AllocateMemory) X(FreeMemory) X(MapMemory) X(GetMemoryHostPointerPropertiesEXT) \
  X(GetDeviceBufferMemoryRequirements) X(BindBufferMemory2) X(CreateBufferView) \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(ResetDescriptorPool) X(DestroyDescriptorPool) \
  X(AllocateDescriptorSets) X(FreeDescriptorSets) X(UpdateDescriptorSets) X(UpdateDescriptorSetWithTemplate) \
  X(CreateDescriptorUpdateTemplate) X(DestroyDescriptorUpdateTemplate) \
  X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineLayout) X(DestroyPipelineLayout) \
  X(CreateComputePipelines) X(CreateGraphicsPipelines) X(CreateRayTracingPipelinesKHR) X(DestroyPipeline) \
  X(CreateRenderPass) X(CreateRenderPass2) X(DestroyRenderPass) \
  X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) X(FreeCommandBuffers) \
  X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer) \
  X(CmdBindPipeline) X(CmdPushConstants) X(CmdExecuteCommands) X(CmdPipelineBarrier) \
  X(CmdBindDescriptorSets) X(CmdPushDescriptorSetKHR) X(CmdPushDescriptorSetWithTemplateKHR) \
  X(CmdFillBuffer) X(CmdUpdateBuffer) X(CmdCopyBuffer) X(CmdCopyBuffer2) \
  X(CmdCopyBufferToImage) X(CmdCopyBufferToImage2) X(CmdCopyImageToBuffer) X(CmdCopyImageToBuffer2) \
  X(CmdPipelineBarrier2) X(CmdSetEvent) X(CmdSetEvent2) X(CmdWaitEvents) X(CmdWaitEvents2) \
  X(CmdBeginRenderPass) X(CmdBeginRenderPass2) X(CmdNextSubpass) X(CmdNextSubpass2) \
  X(CmdEndRenderPass) X(CmdEndRenderPass2) X(CmdBeginRendering) X(CmdEndRendering) \
  X(CmdDispatch) X(CmdDispatchBase) X(CmdDispatchIndirect) \
  X(CmdDraw) X(CmdDrawIndirect) X(CmdDrawIndirectCount) X(CmdDrawIndirectByteCountEXT) X(CmdDrawMultiEXT) \
  X(CmdDrawIndexed) X(CmdDrawIndexedIndirect) X(CmdDrawIndexedIndirectCount) X(CmdDrawMultiIndexedEXT) \
  X(CmdDrawMeshTasksEXT) X(CmdDrawMeshTasksIndirectEXT) X(CmdDrawMeshTasksIndirectCountEXT) \
  X(CmdDrawMeshTasksNV) X(CmdDrawMeshTasksIndirectNV) X(CmdDrawMeshTasksIndirectCountNV) \
  X(CmdTraceRaysKHR) X(CmdTraceRaysIndirectKHR) X(CmdTraceRaysIndirect2KHR) \
  X(SetDebugUtilsObjectNameEXT) X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
  X(QueueBeginDebugUtilsLabelEXT) X(QueueEndDebugUtilsLabelEXT) \
  SHADERLOG_SHADER_OBJECT_FUNCTIONS(X) SHADERLOG_MAINTENANCE6_FUNCTIONS(X) SHADERLOG_PIPELINE_BINARY_FUNCTIONS(X)
// clang-format on

namespace shaderlog::agent {

#define SHADERLOG_MEMBER(name) PFN_vk##name name = nullptr;

struct InstanceFunctions {
  InstanceFunctions(PFN_vkGetInstanceProcAddr get, VkInstance instance);

  PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
  SHADERLOG_INSTANCE_FUNCTIONS(SHADERLOG_MEMBER)
};

// A function that was promoted from an extension is found under either name.
struct DeviceFunctions {
  DeviceFunctions(PFN_vkGetDeviceProcAddr get, VkDevice device);

  PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
  SHADERLOG_DEVICE_FUNCTIONS(SHADERLOG_MEMBER)
};

#undef SHADERLOG_MEMBER

// Throws an Error that says "the driver failed to <action>" unless `result` is a success.
void Check(VkResult result, const char* action);

}  // namespace shaderlog::agent
