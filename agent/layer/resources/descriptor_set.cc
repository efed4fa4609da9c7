#include "agent/layer/resources/descriptor_set.h"

#include "agent/layer/dispatch/chain.h"

namespace shaderlog::agent {

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info, Tracked tracked) : tracked_(tracked) {
  const auto* flags = FindInChain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  for (uint32_t i = 0; i < info.bindingCount; ++i) {
    const VkDescriptorSetLayoutBinding& binding = info.pBindings[i];
    const VkDescriptorType type = binding.descriptorType;
    const bool is_dynamic = type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
                            type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    bindings_[binding.binding] = {binding.descriptorCount, type,
                                  flags != nullptr && i < flags->bindingCount ? flags->pBindingFlags[i] : 0,
                                  is_dynamic};
    matters_ |= is_dynamic || IsTracked(type, tracked) || type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
  }
  for (auto& [number, binding] : bindings_) {
    binding.first_dynamic_offset = dynamic_offsets_;
    if (binding.is_dynamic) dynamic_offsets_ += binding.count;
  }
}

std::optional<uint32_t> SetLayout::DynamicOffsetOf(DescriptorPlace place) const {
  const auto found = bindings_.find(place.binding);
  if (found == bindings_.end() || !found->second.is_dynamic) return std::nullopt;
  return found->second.first_dynamic_offset + place.element;
}

DescriptorPlace SetLayout::Advance(DescriptorPlace place, uint32_t steps) const {
  place.element += steps;
  for (auto binding = bindings_.lower_bound(place.binding); binding != bindings_.end(); ++binding) {
    place.binding = binding->first;
    if (place.element < binding->second.count) break;
    place.element -= binding->second.count;
  }
  return place;
}

void DescriptorSet::Write(DescriptorPlace place, const VkDescriptorBufferInfo& info) {
  const MutexLock lock(mutex_);
  buffers_[place] = info;
}

void DescriptorSet::Write(DescriptorPlace place, const VkDescriptorImageInfo& info) {
  const MutexLock lock(mutex_);
  images_[place] = info.imageView;
}

void DescriptorSet::Copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy) {
  for (uint32_t i = 0; i < copy.descriptorCount; ++i) {
    const DescriptorPlace from = source.layout().Advance({copy.srcBinding, copy.srcArrayElement}, i);
    const DescriptorPlace to = layout_->Advance({copy.dstBinding, copy.dstArrayElement}, i);
    if (const auto info = source.Find(from, {})) Write(to, *info);
    if (VkImageView view = source.FindImage(from)) Write(to, VkDescriptorImageInfo{.imageView = view});
  }
}

VkImageView DescriptorSet::FindImage(DescriptorPlace place) const {
  const MutexLock lock(mutex_);
  const auto found = images_.find(place);
  return found == images_.end() ? VK_NULL_HANDLE : found->second;
}

std::optional<VkDescriptorBufferInfo> DescriptorSet::Find(DescriptorPlace place,
                                                          std::span<const uint32_t> dynamic_offsets) const {
  const MutexLock lock(mutex_);
  const auto found = buffers_.find(place);
  return found == buffers_.end() ? std::nullopt
                                 : std::optional(Shifted(place, found->second, dynamic_offsets));
}

std::vector<VkDescriptorBufferInfo> DescriptorSet::At(uint32_t binding,
                                                      std::span<const uint32_t> dynamic_offsets) const {
  const MutexLock lock(mutex_);
  std::vector<VkDescriptorBufferInfo> infos;
  for (auto at = buffers_.lower_bound({binding}); at != buffers_.end() && at->first.binding == binding;
       ++at) {
    infos.push_back(Shifted(at->first, at->second, dynamic_offsets));
  }
  return infos;
}

VkDescriptorBufferInfo DescriptorSet::Shifted(DescriptorPlace place, VkDescriptorBufferInfo info,
                                              std::span<const uint32_t> dynamic_offsets) const {
  const std::optional<uint32_t> dynamic = layout_->DynamicOffsetOf(place);
  if (dynamic && *dynamic < dynamic_offsets.size()) info.offset += dynamic_offsets[*dynamic];
  return info;
}

}  // namespace shaderlog::agent
