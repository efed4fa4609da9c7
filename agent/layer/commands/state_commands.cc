// The commands that change what later work runs with: its shaders, its push constants and its render pass.
#include "agent/layer/commands/commands.h"
#include "agent/layer/dispatch/chain.h"

namespace shaderlog::agent {

namespace {

// Returns what the driver is to bind for one of the program's objects.
template <typename Handle>
Binding BindingFor(CommandBuffer& commands, const ObjectMap<Handle, ShaderSet>& objects, Handle object) {
  Binding binding{reinterpret_cast<uint64_t>(object), objects.Find(object)};
  if (commands.recording()) commands.device().Notify(&BindingObserver::OnBinding, commands, binding);
  return binding;
}

void CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipeline pipeline) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  Binding binding = BindingFor(commands, commands.pipelines().pipelines, pipeline);
  commands.next().CmdBindPipeline(handle, point, reinterpret_cast<VkPipeline>(binding.handle));
  commands.BindPipeline(point, std::move(binding.shaders));
}

void CmdExecuteCommands(VkCommandBuffer handle, uint32_t count, const VkCommandBuffer* secondaries) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdExecuteCommands(handle, count, secondaries);
  commands.ForgetState();
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    if (const auto& recording = CommandBuffer::Of(secondary).recording())
      commands.Add(Recording::Execute{recording});
  }
}

template <auto kNext, typename... Args>
void CmdEndRenderPass(VkCommandBuffer handle, Args... args) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, args...);
  commands.Notify(&CommandObserver::OnRenderPassEnded);
}

void CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count, const VkShaderStageFlagBits* stages,
                       const VkShaderEXT* shaders) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  std::array<VkShaderEXT, sizeof(VkShaderStageFlags) * 8> handles;  // Each stage comes at most once.
  count = std::min<uint32_t>(count, handles.size());
  for (uint32_t i = 0; i < count; ++i) {
    Binding binding = BindingFor(commands, commands.pipelines().shader_objects,
                                 shaders != nullptr ? shaders[i] : VK_NULL_HANDLE);
    handles[i] = reinterpret_cast<VkShaderEXT>(binding.handle);
    commands.BindShader(stages[i], std::move(binding.shaders));
  }
  commands.next().CmdBindShadersEXT(handle, count, stages, shaders != nullptr ? handles.data() : nullptr);
}

void CmdPushConstants(VkCommandBuffer handle, VkPipelineLayout layout, VkShaderStageFlags stages,
                      uint32_t offset, uint32_t size, const void* values) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  if (!commands.Push(layout, stages, offset, size, values)) {
    commands.next().CmdPushConstants(handle, layout, stages, offset, size, values);
  }
}

// VK_NV_push_constant_bank has more banks than the one that holds the slot's address.
bool IsForOtherBank(const void* chain) {
  const auto* info =
      FindInChain<VkPushConstantBankInfoNV>(chain, VK_STRUCTURE_TYPE_PUSH_CONSTANT_BANK_INFO_NV);
  return info != nullptr && info->bank != 0;
}

void CmdPushDataEXT(VkCommandBuffer handle, const VkPushDataInfoEXT* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  if (IsForOtherBank(info->pNext)) return commands.next().CmdPushDataEXT(handle, info);
  commands.Push(commands.device().part<Pipelines>().push_layouts.push_data(), VK_SHADER_STAGE_ALL,
                info->offset, static_cast<uint32_t>(info->data.size), info->data.address);
}

void CmdPushConstants2KHR(VkCommandBuffer handle, const VkPushConstantsInfoKHR* info) {
  CommandBuffer& commands = CommandBuffer::Of(handle);
  if (IsForOtherBank(info->pNext)) return commands.next().CmdPushConstants2KHR(handle, info);
  // The layout may also be described in place.
  const auto* described =
      FindInChain<VkPipelineLayoutCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
  if (info->layout == VK_NULL_HANDLE && described != nullptr) {
    const std::span ranges(described->pPushConstantRanges, described->pushConstantRangeCount);
    commands.Push(*commands.device().part<Pipelines>().push_layouts.For(ranges), info->stageFlags,
                  info->offset, info->size, info->pValues);
  } else if (!commands.Push(info->layout, info->stageFlags, info->offset, info->size, info->pValues)) {
    commands.next().CmdPushConstants2KHR(handle, info);
  }
}

}  // namespace

Hooks StateCommandHooks() {
  return {
      SHADERLOG_HOOK(CmdBindPipeline),
      SHADERLOG_HOOK(CmdExecuteCommands),
      SHADERLOG_HOOK_AS(CmdEndRenderPass, &CmdEndRenderPass<&DeviceFunctions::CmdEndRenderPass>),
      SHADERLOG_HOOK_AS(CmdEndRenderPass2,
                        &CmdEndRenderPass<&DeviceFunctions::CmdEndRenderPass2, const VkSubpassEndInfo*>),
      SHADERLOG_HOOK(CmdPushConstants),
      SHADERLOG_HOOK(CmdBindShadersEXT),
      SHADERLOG_HOOK(CmdPushConstants2KHR),
      SHADERLOG_HOOK(CmdPushDataEXT),
  };
}

}  // namespace shaderlog::agent
