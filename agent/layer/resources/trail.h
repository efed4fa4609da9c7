#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>
#include <vector>

#include "lib/record/footprint.h"

namespace shaderlog::agent {

struct InlineSnapshots;

// What a recording does with buffers, apart from running shaders. Any buffer may yet be given a name that has
// it watched, so this is always kept. It holds bare handles, and nobody looks them up until one is.
struct Trail {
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
  // By a fill, an update or a copy.
  struct Overwrite {
    VkDescriptorBufferInfo range;
  };
  // Indexes the recording's InlineSnapshots.
  struct Snapshot {
    size_t index;
  };
  // The rest are kept only for --check hazards. What the next indirect command reads:
  struct Arguments {
    VkDescriptorBufferInfo range;
  };
  // Indexes `operations`.
  struct Operation {
    size_t index;
  };
  struct Event {
    size_t step;  // It comes ahead of this one of the recording's steps.
    std::variant<BindSet, PushBuffer, Overwrite, Snapshot, Arguments, Operation> what;
  };

  struct Transfer {
    std::string_view kind;  // "copy"
    VkPipelineStageFlags2 stages = 0;
    std::vector<VkDescriptorBufferInfo> reads;
    std::vector<VkDescriptorBufferInfo> writes;
  };
  struct Barrier {
    Scope source;
    Scope target;
    VkDescriptorBufferInfo buffer{};
    bool is_for_image = false;
  };
  struct Synchronization {
    BarrierKind kind{};
    VkEvent event = VK_NULL_HANDLE;
    std::vector<Barrier> barriers;
  };

  std::vector<Event> events;
  std::vector<uint32_t> dynamic_offsets;
  // Only with --watch-every dispatch.
  std::shared_ptr<InlineSnapshots> snapshots;
  bool suspends = false;  // The latest render pass is to be resumed.
  // Only with --check hazards.
  std::vector<std::variant<Transfer, Synchronization>> operations;
  VkRenderPass render_pass = VK_NULL_HANDLE;  // The latest.
  uint32_t subpass = 0;
};

}  // namespace shaderlog::agent
