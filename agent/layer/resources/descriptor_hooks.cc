// The life of descriptor sets, and their updates.
#include "agent/layer/dispatch/chain.h"
#include "agent/layer/resources/resources.h"

namespace shaderlog::agent {
namespace {

Descriptors& DescriptorsOf(Device& device) { return device.part<Resources>().descriptors(); }

auto WriterTo(DescriptorSet& set) {
  return [&set](DescriptorPlace place, const auto& info) { set.Write(place, info); };
}

void AddSets(Descriptors& descriptors, const VkDescriptorSetAllocateInfo& info, const VkDescriptorSet* sets) {
  const auto* counts = FindInChain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  for (uint32_t i = 0; i < info.descriptorSetCount; ++i) {
    std::shared_ptr<const SetLayout> layout = descriptors.set_layouts.Find(info.pSetLayouts[i]);
    if (!layout) continue;
    auto pool = descriptors.pools.Find(info.descriptorPool);
    if (!pool) {
      pool = std::make_shared<std::unordered_set<VkDescriptorSet>>();
      descriptors.pools.Insert(info.descriptorPool, pool);
    }
    pool->insert(sets[i]);
    const uint32_t count =
        counts != nullptr && i < counts->descriptorSetCount ? counts->pDescriptorCounts[i] : 0;
    descriptors.sets.Insert(sets[i], std::make_shared<DescriptorSet>(std::move(layout), count));
  }
}

VkResult AllocateDescriptorSets(VkDevice handle, const VkDescriptorSetAllocateInfo* info,
                                VkDescriptorSet* sets) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().AllocateDescriptorSets(handle, info, sets);
  if (result == VK_SUCCESS) device.Guard([&] { AddSets(DescriptorsOf(device), *info, sets); });
  return result;
}

VkResult FreeDescriptorSets(VkDevice handle, VkDescriptorPool pool, uint32_t count,
                            const VkDescriptorSet* sets) {
  Device& device = Device::Of(handle);
  if (const auto members = DescriptorsOf(device).pools.Find(pool)) {
    for (VkDescriptorSet set : std::span(sets, count)) {
      if (members->erase(set) != 0) DescriptorsOf(device).sets.Erase(set);
    }
  }
  return device.next().FreeDescriptorSets(handle, pool, count, sets);
}

void ForgetSetsOf(Descriptors& descriptors, VkDescriptorPool pool) {
  if (const auto members = descriptors.pools.Erase(pool)) {
    for (VkDescriptorSet set : *members) descriptors.sets.Erase(set);
  }
}

VkResult ResetDescriptorPool(VkDevice handle, VkDescriptorPool pool, VkDescriptorPoolResetFlags flags) {
  Device& device = Device::Of(handle);
  ForgetSetsOf(DescriptorsOf(device), pool);
  return device.next().ResetDescriptorPool(handle, pool, flags);
}

void DestroyDescriptorPool(VkDevice handle, VkDescriptorPool pool, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  ForgetSetsOf(DescriptorsOf(device), pool);
  device.next().DestroyDescriptorPool(handle, pool, allocator);
}

void UpdateDescriptorSets(VkDevice handle, uint32_t write_count, const VkWriteDescriptorSet* writes,
                          uint32_t copy_count, const VkCopyDescriptorSet* copies) {
  Device& device = Device::Of(handle);
  device.next().UpdateDescriptorSets(handle, write_count, writes, copy_count, copies);
  const auto& sets = DescriptorsOf(device).sets;
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    const auto set =
        IsTracked(write.descriptorType, DescriptorsOf(device).tracked) ? sets.Find(write.dstSet) : nullptr;
    if (set) set->layout().ForEachTracked(write, WriterTo(*set));
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    const auto source = sets.Find(copy.srcSet);
    if (const auto set = source ? sets.Find(copy.dstSet) : nullptr) set->Copy(*source, copy);
  }
}

VkResult CreateDescriptorUpdateTemplate(VkDevice handle, const VkDescriptorUpdateTemplateCreateInfo* info,
                                        const VkAllocationCallbacks* allocator,
                                        VkDescriptorUpdateTemplate* update) {
  Device& device = Device::Of(handle);
  const VkResult result = device.next().CreateDescriptorUpdateTemplate(handle, info, allocator, update);
  if (result != VK_SUCCESS) return result;
  device.Guard([&] {
    UpdateTemplate state{.bind_point = info->pipelineBindPoint};
    for (const auto& entry : std::span(info->pDescriptorUpdateEntries, info->descriptorUpdateEntryCount)) {
      if (IsTracked(entry.descriptorType, DescriptorsOf(device).tracked)) state.entries.push_back(entry);
    }
    if (!state.entries.empty() || DescriptorsOf(device).has_every_set)
      DescriptorsOf(device).templates.Insert(*update, std::make_shared<UpdateTemplate>(std::move(state)));
  });
  return result;
}

void DestroyDescriptorUpdateTemplate(VkDevice handle, VkDescriptorUpdateTemplate update,
                                     const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  DescriptorsOf(device).templates.Erase(update);
  device.next().DestroyDescriptorUpdateTemplate(handle, update, allocator);
}

void UpdateDescriptorSetWithTemplate(VkDevice handle, VkDescriptorSet set_handle,
                                     VkDescriptorUpdateTemplate update, const void* data) {
  Device& device = Device::Of(handle);
  device.next().UpdateDescriptorSetWithTemplate(handle, set_handle, update, data);
  const auto state = DescriptorsOf(device).templates.Find(update);
  if (const auto set = state ? DescriptorsOf(device).sets.Find(set_handle) : nullptr) {
    for (const auto& entry : state->entries) set->layout().ForEachTracked(entry, data, WriterTo(*set));
  }
}

}  // namespace

Hooks DescriptorHooks() {
  return {SHADERLOG_HOOK(AllocateDescriptorSets),
          SHADERLOG_HOOK(FreeDescriptorSets),
          SHADERLOG_HOOK(ResetDescriptorPool),
          SHADERLOG_HOOK(DestroyDescriptorPool),
          SHADERLOG_HOOK(UpdateDescriptorSets),
          SHADERLOG_HOOK(CreateDescriptorUpdateTemplate),
          SHADERLOG_HOOK(DestroyDescriptorUpdateTemplate),
          SHADERLOG_HOOK(UpdateDescriptorSetWithTemplate)};
}

}  // namespace shaderlog::agent
