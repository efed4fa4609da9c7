// Which buffers and images the program's descriptor sets hold. Other descriptors are of no interest.
#pragma once

#include <vulkan/vulkan_core.h>

#include <compare>
#include <cstddef>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "agent/layer/dispatch/object_map.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

struct DescriptorPlace {
  uint32_t binding = 0;
  uint32_t element = 0;

  auto operator<=>(const DescriptorPlace&) const = default;
};

// The descriptors that are kept track of. Each value includes those before it.
enum class Tracked : uint8_t { kStorageBuffers, kUniformBuffersToo, kImagesToo };

constexpr bool HoldsImage(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
         type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

constexpr bool IsTracked(VkDescriptorType type, Tracked tracked) {
  if (HoldsImage(type)) return tracked >= Tracked::kImagesToo;
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC)
    return tracked >= Tracked::kUniformBuffersToo;
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

class SetLayout {
 public:
  struct Binding {
    uint32_t count = 0;
    VkDescriptorType type{};
    VkDescriptorBindingFlags flags = 0;
    bool is_dynamic = false;
    uint32_t first_dynamic_offset = 0;
  };

  SetLayout(const VkDescriptorSetLayoutCreateInfo& info, Tracked tracked);

  const std::map<uint32_t, Binding>& bindings() const { return bindings_; }
  // Whether its sets hold tracked descriptors, or take dynamic offsets ahead of those that do.
  bool matters() const { return matters_; }
  uint32_t dynamic_offsets() const { return dynamic_offsets_; }
  // Which of the set's dynamic offsets applies to a descriptor.
  std::optional<uint32_t> DynamicOffsetOf(DescriptorPlace place) const;
  // An update that runs past the end of one binding goes on in the next.
  DescriptorPlace Advance(DescriptorPlace place, uint32_t steps) const;

  // Both call `visit(place, info)` for each tracked descriptor of an update. `info` is a
  // VkDescriptorBufferInfo or a VkDescriptorImageInfo.
  template <typename Visit>
  void ForEachTracked(const VkWriteDescriptorSet& write, Visit visit) const {
    const bool is_image = HoldsImage(write.descriptorType);
    ForEachTracked({write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0,
                    is_image ? sizeof(VkDescriptorImageInfo) : sizeof(VkDescriptorBufferInfo)},
                   is_image ? static_cast<const void*>(write.pImageInfo) : write.pBufferInfo, visit);
  }
  template <typename Visit>
  void ForEachTracked(const VkDescriptorUpdateTemplateEntry& entry, const void* data, Visit visit) const {
    const auto visit_as = [&](auto info) {
      for (uint32_t i = 0; IsTracked(entry.descriptorType, tracked_) && i < entry.descriptorCount; ++i) {
        std::memcpy(&info, static_cast<const std::byte*>(data) + entry.offset + i * entry.stride,
                    sizeof info);
        visit(Advance({entry.dstBinding, entry.dstArrayElement}, i), info);
      }
    };
    if (HoldsImage(entry.descriptorType)) return visit_as(VkDescriptorImageInfo());
    visit_as(VkDescriptorBufferInfo());
  }

 private:
  Tracked tracked_;
  std::map<uint32_t, Binding> bindings_;
  uint32_t dynamic_offsets_ = 0;
  bool matters_ = false;
};

// Thread-safe, since a set may be updated after it is bound.
class DescriptorSet {
 public:
  DescriptorSet(std::shared_ptr<const SetLayout> layout, uint32_t variable_count)
      : layout_(std::move(layout)), variable_count_(variable_count) {}

  const SetLayout& layout() const { return *layout_; }
  // How many descriptors it has in the binding whose count is variable, if there is one.
  uint32_t variable_count() const { return variable_count_; }
  void Write(DescriptorPlace place, const VkDescriptorBufferInfo& info);
  void Write(DescriptorPlace place, const VkDescriptorImageInfo& info);
  void Copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy);
  // The buffers at one binding, or one of them, with the dynamic offsets that the set was bound with.
  std::vector<VkDescriptorBufferInfo> At(uint32_t binding, std::span<const uint32_t> dynamic_offsets) const;
  std::optional<VkDescriptorBufferInfo> Find(DescriptorPlace place,
                                             std::span<const uint32_t> dynamic_offsets) const;
  // Null if it holds no image there.
  VkImageView FindImage(DescriptorPlace place) const;

 private:
  VkDescriptorBufferInfo Shifted(DescriptorPlace place, VkDescriptorBufferInfo info,
                                 std::span<const uint32_t> dynamic_offsets) const;

  const std::shared_ptr<const SetLayout> layout_;
  const uint32_t variable_count_;
  mutable Mutex mutex_;
  std::map<DescriptorPlace, VkDescriptorBufferInfo> buffers_ GUARDED_BY(mutex_);
  std::map<DescriptorPlace, VkImageView> images_ GUARDED_BY(mutex_);
};

// By set number. Null for a layout that doesn't matter.
using SetLayouts = std::vector<std::shared_ptr<const SetLayout>>;

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint bind_point{};  // If it is for pushes.
};

// The layer's state for the descriptor objects of one device. An object that can hold no tracked descriptor
// has none, unless `has_every_set`.
struct Descriptors {
  Tracked tracked = Tracked::kStorageBuffers;
  bool has_every_set = false;
  ObjectMap<VkDescriptorSetLayout, const SetLayout> set_layouts;
  ObjectMap<VkPipelineLayout, const SetLayouts> pipeline_layouts;
  ObjectMap<VkDescriptorUpdateTemplate, const UpdateTemplate> templates;
  ObjectMap<VkDescriptorPool, std::unordered_set<VkDescriptorSet>> pools;
  ObjectMap<VkDescriptorSet, DescriptorSet> sets;
};

}  // namespace shaderlog::agent
