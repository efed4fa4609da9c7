// Which buffers the program's descriptor sets hold. Other descriptors are of no interest.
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

// The descriptors that are kept track of.
enum class Tracked : uint8_t { kStorageBuffers, kUniformBuffersToo };

constexpr bool IsTracked(VkDescriptorType type, Tracked tracked) {
  if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC)
    return tracked == Tracked::kUniformBuffersToo;
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

class SetLayout {
 public:
  SetLayout(const VkDescriptorSetLayoutCreateInfo& info, Tracked tracked);

  // Whether its sets hold tracked buffers, or take dynamic offsets ahead of those that do.
  bool matters() const { return matters_; }
  uint32_t dynamic_offsets() const { return dynamic_offsets_; }
  // Which of the set's dynamic offsets applies to a descriptor.
  std::optional<uint32_t> DynamicOffsetOf(DescriptorPlace place) const;
  // An update that runs past the end of one binding goes on in the next.
  DescriptorPlace Advance(DescriptorPlace place, uint32_t steps) const;

  // Both call `visit(place, info)` for each tracked buffer of an update.
  template <typename Visit>
  void ForEachBuffer(const VkWriteDescriptorSet& write, Visit visit) const {
    ForEachBuffer({write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0,
                   sizeof(VkDescriptorBufferInfo)},
                  write.pBufferInfo, visit);
  }
  template <typename Visit>
  void ForEachBuffer(const VkDescriptorUpdateTemplateEntry& entry, const void* data, Visit visit) const {
    for (uint32_t i = 0; IsTracked(entry.descriptorType, tracked_) && i < entry.descriptorCount; ++i) {
      VkDescriptorBufferInfo info;
      std::memcpy(&info, static_cast<const std::byte*>(data) + entry.offset + i * entry.stride, sizeof info);
      visit(Advance({entry.dstBinding, entry.dstArrayElement}, i), info);
    }
  }

 private:
  struct Binding {
    uint32_t count = 0;
    bool is_dynamic = false;
    uint32_t first_dynamic_offset = 0;
  };

  Tracked tracked_;
  std::map<uint32_t, Binding> bindings_;
  uint32_t dynamic_offsets_ = 0;
  bool matters_ = false;
};

// Thread-safe, since a set may be updated after it is bound.
class DescriptorSet {
 public:
  explicit DescriptorSet(std::shared_ptr<const SetLayout> layout) : layout_(std::move(layout)) {}

  const SetLayout& layout() const { return *layout_; }
  void Write(DescriptorPlace place, const VkDescriptorBufferInfo& info);
  void Copy(const DescriptorSet& source, const VkCopyDescriptorSet& copy);
  // The buffers at one binding, or one of them, with the dynamic offsets that the set was bound with.
  std::vector<VkDescriptorBufferInfo> At(uint32_t binding, std::span<const uint32_t> dynamic_offsets) const;
  std::optional<VkDescriptorBufferInfo> Find(DescriptorPlace place,
                                             std::span<const uint32_t> dynamic_offsets) const;

 private:
  VkDescriptorBufferInfo Shifted(DescriptorPlace place, VkDescriptorBufferInfo info,
                                 std::span<const uint32_t> dynamic_offsets) const;

  const std::shared_ptr<const SetLayout> layout_;
  mutable Mutex mutex_;
  std::map<DescriptorPlace, VkDescriptorBufferInfo> buffers_ GUARDED_BY(mutex_);
};

// By set number. Null for a layout that doesn't matter.
using SetLayouts = std::vector<std::shared_ptr<const SetLayout>>;

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  VkPipelineBindPoint bind_point{};  // If it is for pushes.
};

// The layer's state for the descriptor objects of one device. An object that can hold no tracked buffer has
// none.
struct Descriptors {
  Tracked tracked = Tracked::kStorageBuffers;
  ObjectMap<VkDescriptorSetLayout, const SetLayout> set_layouts;
  ObjectMap<VkPipelineLayout, const SetLayouts> pipeline_layouts;
  ObjectMap<VkDescriptorUpdateTemplate, const UpdateTemplate> templates;
  ObjectMap<VkDescriptorPool, std::unordered_set<VkDescriptorSet>> pools;
  ObjectMap<VkDescriptorSet, DescriptorSet> sets;
};

}  // namespace shaderlog::agent
