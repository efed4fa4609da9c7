#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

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
  struct Event {
    size_t step;  // It comes ahead of this one of the recording's steps.
    std::variant<BindSet, PushBuffer, Overwrite, Snapshot> what;
  };

  std::vector<Event> events;
  std::vector<uint32_t> dynamic_offsets;
  // Only with --watch-every dispatch.
  std::shared_ptr<InlineSnapshots> snapshots;
  bool suspends = false;  // The latest render pass is to be resumed.
};

}  // namespace shaderlog::agent
