// The commands that bind buffers and images to shaders.
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

// Notes the descriptors that are pushed to one set.
class DescriptorPush {
 public:
  // The layout may also be described in `chain`.
  DescriptorPush(const CommandBuffer& commands, VkPipelineLayout layout, uint32_t set,
                 const void* chain = nullptr)
      : usage_(commands), descriptors_(commands.device().part<Resources>().descriptors()), set_(set) {
    const auto* described =
        FindInChain<VkPipelineLayoutCreateInfo>(chain, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    if (const auto layouts = descriptors_.pipeline_layouts.Find(layout)) {
      if (set < layouts->size()) layout_ = (*layouts)[set];
    } else if (described != nullptr && set < described->setLayoutCount) {
      layout_ = descriptors_.set_layouts.Find(described->pSetLayouts[set]);
    }
  }

  void Writes(VkPipelineBindPoint point, std::span<const VkWriteDescriptorSet> writes) const {
    if (!layout_) return;
    if (descriptors_.has_every_set) usage_.AddPushedSet(point, set_, layout_);
    for (const VkWriteDescriptorSet& write : writes) layout_->ForEachTracked(write, Noter{*this, point});
  }

  void Template(VkDescriptorUpdateTemplate handle, const void* data) const {
    if (const auto update = layout_ ? descriptors_.templates.Find(handle) : nullptr) {
      if (descriptors_.has_every_set) usage_.AddPushedSet(update->bind_point, set_, layout_);
      for (const auto& entry : update->entries)
        layout_->ForEachTracked(entry, data, Noter{*this, update->bind_point});
    }
  }

 private:
  struct Noter {
    void operator()(DescriptorPlace place, const VkDescriptorBufferInfo& info) const {
      push.usage_.Add(ResourceUsageLog::PushBuffer{point, push.set_, place.binding, place.element, info});
    }
    void operator()(DescriptorPlace place, const VkDescriptorImageInfo& info) const {
      push.usage_.Add(
          ResourceUsageLog::PushImage{point, push.set_, place.binding, place.element, info.imageView});
    }
    const DescriptorPush& push;
    VkPipelineBindPoint point;
  };

  const UsageRecorder usage_;
  const Descriptors& descriptors_;
  uint32_t set_;
  std::shared_ptr<const SetLayout> layout_;
};

void CmdBindDescriptorSets(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                           uint32_t first, uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
                           const uint32_t* offsets) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdBindDescriptorSets(handle, point, layout, first, count, sets, offset_count, offsets);
  UsageRecorder(commands).AddSets(point, first, {sets, count}, {offsets, offset_count});
}

void CmdPushDescriptorSetKHR(VkCommandBuffer handle, VkPipelineBindPoint point, VkPipelineLayout layout,
                             uint32_t set, uint32_t count, const VkWriteDescriptorSet* writes) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPushDescriptorSetKHR(handle, point, layout, set, count, writes);
  DescriptorPush(commands, layout, set).Writes(point, {writes, count});
}

void CmdPushDescriptorSetWithTemplateKHR(VkCommandBuffer handle, VkDescriptorUpdateTemplate update,
                                         VkPipelineLayout layout, uint32_t set, const void* data) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPushDescriptorSetWithTemplateKHR(handle, update, layout, set, data);
  DescriptorPush(commands, layout, set).Template(update, data);
}

void CmdSetDescriptorBufferOffsetsEXT(VkCommandBuffer handle, VkPipelineBindPoint point,
                                      VkPipelineLayout layout, uint32_t first, uint32_t count,
                                      const uint32_t* buffers, const VkDeviceSize* offsets) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdSetDescriptorBufferOffsetsEXT(handle, point, layout, first, count, buffers, offsets);
  UsageRecorder(commands).Add(ResourceUsageLog::UnbindSets{point, first, count});
}

template <typename Visit>
void ForEachBindPoint(VkShaderStageFlags stages, Visit visit) {
  constexpr VkShaderStageFlags kGraphics =
      VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  if ((stages & kGraphics) != 0) visit(VK_PIPELINE_BIND_POINT_GRAPHICS);
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) visit(VK_PIPELINE_BIND_POINT_COMPUTE);
  if ((stages & ~kGraphics & ~VK_SHADER_STAGE_COMPUTE_BIT) != 0)
    visit(VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR);
}

void CmdBindDescriptorSets2KHR(VkCommandBuffer handle, const VkBindDescriptorSetsInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdBindDescriptorSets2KHR(handle, info);
  ForEachBindPoint(info->stageFlags, [&](VkPipelineBindPoint point) {
    UsageRecorder(commands).AddSets(point, info->firstSet, {info->pDescriptorSets, info->descriptorSetCount},
                                    {info->pDynamicOffsets, info->dynamicOffsetCount});
  });
}

void CmdPushDescriptorSet2KHR(VkCommandBuffer handle, const VkPushDescriptorSetInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPushDescriptorSet2KHR(handle, info);
  const DescriptorPush push(commands, info->layout, info->set, info->pNext);
  ForEachBindPoint(info->stageFlags, [&](VkPipelineBindPoint point) {
    push.Writes(point, {info->pDescriptorWrites, info->descriptorWriteCount});
  });
}

void CmdPushDescriptorSetWithTemplate2KHR(VkCommandBuffer handle,
                                          const VkPushDescriptorSetWithTemplateInfoKHR* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdPushDescriptorSetWithTemplate2KHR(handle, info);
  DescriptorPush(commands, info->layout, info->set, info->pNext)
      .Template(info->descriptorUpdateTemplate, info->pData);
}

void CmdSetDescriptorBufferOffsets2EXT(VkCommandBuffer handle,
                                       const VkSetDescriptorBufferOffsetsInfoEXT* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdSetDescriptorBufferOffsets2EXT(handle, info);
  ForEachBindPoint(info->stageFlags, [&](VkPipelineBindPoint point) {
    UsageRecorder(commands).Add(ResourceUsageLog::UnbindSets{point, info->firstSet, info->setCount});
  });
}

}  // namespace

Hooks BindingHooks() {
  return {
      SHADERLOG_HOOK(CmdBindDescriptorSets),
      SHADERLOG_HOOK(CmdPushDescriptorSetKHR),
      SHADERLOG_HOOK(CmdPushDescriptorSetWithTemplateKHR),
      SHADERLOG_HOOK(CmdBindDescriptorSets2KHR),
      SHADERLOG_HOOK(CmdPushDescriptorSet2KHR),
      SHADERLOG_HOOK(CmdPushDescriptorSetWithTemplate2KHR),
      SHADERLOG_HOOK(CmdSetDescriptorBufferOffsetsEXT),
      SHADERLOG_HOOK(CmdSetDescriptorBufferOffsets2EXT),
  };
}

}  // namespace shaderlog::agent
