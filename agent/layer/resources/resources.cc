#include "agent/layer/resources/resources.h"

#include <algorithm>

#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {

Resources& Resources::Require(Device& device) {
  if (auto* installed = device.FindPart<Resources>()) return *installed;
  auto& resources = device.AddPart<Resources>(device);
  device.AddObserver<PipelineObserver>(resources);
  for (const Hooks& hooks : {BindingHooks(), BufferHooks(), DescriptorHooks(), OverwriteHooks()})
    device.AddHooks(hooks);
  return resources;
}

void Resources::TrackEveryAccess() {
  if (tracks_every_access()) return;
  descriptors_.tracked = Tracked::kImagesToo;
  device_.AddObserver<CommandObserver>(*this);
  device_.AddHooks(OtherTransferHooks());
}

void Resources::TrackEverySet() {
  descriptors_.tracked = std::max(descriptors_.tracked, Tracked::kUniformBuffersToo);
  descriptors_.has_every_set = true;
}

void Resources::OnSetLayoutCreated(VkDescriptorSetLayout layout,
                                   const VkDescriptorSetLayoutCreateInfo& info) {
  auto state = std::make_shared<SetLayout>(info, descriptors_.tracked);
  if (state->matters() || descriptors_.has_every_set)
    descriptors_.set_layouts.Insert(layout, std::move(state));
}

void Resources::OnSetLayoutDestroying(VkDescriptorSetLayout layout) {
  descriptors_.set_layouts.Erase(layout);
}

void Resources::OnPipelineLayoutCreated(VkPipelineLayout layout, const VkPipelineLayoutCreateInfo& info) {
  auto layouts = std::make_shared<SetLayouts>();
  for (VkDescriptorSetLayout set_layout : std::span(info.pSetLayouts, info.setLayoutCount))
    layouts->push_back(descriptors_.set_layouts.Find(set_layout));
  descriptors_.pipeline_layouts.Insert(layout, std::move(layouts));
}

void Resources::OnPipelineLayoutDestroying(VkPipelineLayout layout) {
  descriptors_.pipeline_layouts.Erase(layout);
}

void Resources::OnIndirectArguments(CommandBuffer& commands, const VkDescriptorBufferInfo& range) {
  UsageRecorder(commands).Add(ResourceUsageLog::Arguments{range});
}

void Resources::OnIndirectAddress(CommandBuffer& commands, const VkDeviceAddressRangeKHR& range) {
  UsageRecorder(commands).Add(ResourceUsageLog::Arguments{range});
}

void Resources::OnUnsupportedCommand(CommandBuffer& commands, std::string_view name) {
  UsageRecorder(commands).Add(ResourceUsageLog::Untracked{name});
}

}  // namespace shaderlog::agent
