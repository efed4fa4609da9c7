#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "agent/layer/commands/command_buffer.h"
#include "agent/layer/resources/address_table.h"
#include "agent/layer/resources/descriptor_set.h"
#include "agent/layer/resources/image_region.h"
#include "lib/record/footprint.h"

namespace shaderlog::agent {

// What a recording does with buffers and images, apart from running shaders.
//
// A buffer can get a name that has it watched after the recording is made, so the log is kept even when
// nothing is watched yet. To make that cheap it holds bare handles and addresses, which are looked up only at
// a submit that needs them.
struct ResourceUsageLog {
  // The log of a recording, which is empty if nothing was added.
  static const ResourceUsageLog& Of(const Recording& recording);

  struct BindSet {
    VkPipelineBindPoint point;
    uint32_t number;
    VkDescriptorSet set;
    // Where the call's dynamic offsets start, for its first set. Each further set's follow on.
    uint32_t first_dynamic_offset;
    bool is_first;
  };
  struct PushBuffer {
    VkPipelineBindPoint point;
    uint32_t set, binding, element;
    VkDescriptorBufferInfo info;
  };
  struct PushImage {
    VkPipelineBindPoint point;
    uint32_t set, binding, element;
    VkImageView view;
  };
  // It comes ahead of the descriptors of each push, if Descriptors::has_every_set.
  struct PushSet {
    VkPipelineBindPoint point;
    uint32_t number;
    const SetLayout* layout;  // One of `pushed_layouts`.
  };
  // Sets that a descriptor buffer has taken the place of.
  struct UnbindSets {
    VkPipelineBindPoint point;
    uint32_t first, count;
  };
  // By a fill, an update or a copy.
  struct Overwrite {
    BufferRegion region;
  };
  // A point that a feature has marked. Only the owner knows what the index means.
  struct Marker {
    const void* owner;
    size_t index;
  };
  // What the next indirect command reads.
  struct Arguments {
    BufferRegion region;
  };
  // A command that may reach buffers in a way that the layer doesn't follow.
  struct Untracked {
    std::string_view command;  // "vkCmdBindVertexBuffers"
  };
  // Indexes `operations`.
  struct Operation {
    size_t index;
  };
  struct Event {
    size_t step;  // It comes ahead of this one of the recording's steps.
    std::variant<BindSet, PushSet, PushBuffer, PushImage, UnbindSets, Overwrite, Marker, Arguments, Untracked,
                 Operation>
        what;
  };

  struct Transfer {
    std::string_view kind;  // "copy"
    VkPipelineStageFlags2 stages = 0;
    std::vector<BufferRegion> reads;
    std::vector<BufferRegion> writes;
    std::vector<ImageRegion> image_reads;
    std::vector<ImageRegion> image_writes;
  };
  struct Barrier {
    Scope source;
    Scope target;
    std::optional<BufferRegion> region;
    bool is_for_image = false;  // Or for a tensor. It orders commands, but covers no buffer's memory.
    ImageRegion image;
    bool changes_layout = false;
  };
  struct Synchronization {
    BarrierKind kind{};
    VkEvent event = VK_NULL_HANDLE;
    std::vector<Barrier> barriers;
  };

  std::vector<Event> events;
  std::vector<uint32_t> dynamic_offsets;
  std::vector<std::shared_ptr<const SetLayout>> pushed_layouts;
  std::vector<std::variant<Transfer, Synchronization>> operations;
};

// Adds to the log of a command buffer's recording. If there is no recording, it does nothing.
class UsageRecorder {
 public:
  explicit UsageRecorder(const CommandBuffer& commands);

  template <typename What>
  void Add(const What& what) const {
    if (log_ != nullptr) log_->events.push_back({step_, what});
  }
  void AddOperation(
      std::variant<ResourceUsageLog::Transfer, ResourceUsageLog::Synchronization> operation) const;
  void AddSets(VkPipelineBindPoint point, uint32_t first, std::span<const VkDescriptorSet> sets,
               std::span<const uint32_t> dynamic_offsets) const;
  void AddPushedSet(VkPipelineBindPoint point, uint32_t number,
                    const std::shared_ptr<const SetLayout>& layout) const;

 private:
  ResourceUsageLog* log_ = nullptr;
  size_t step_ = 0;
};

}  // namespace shaderlog::agent
