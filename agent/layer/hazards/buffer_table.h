#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <string_view>
#include <unordered_map>

#include "agent/layer/hazards/access_tracker.h"
#include "lib/base/mutex.h"
#include "lib/record/footprint.h"

namespace shaderlog::agent {

// Part of a buffer or an image, as users know it and as it lies in memory.
struct PlacedPart {
  enum class Shape : uint8_t { kBuffer, kLayers, kVolume };

  BufferPart part;  // An image has only a number, which counts storage images, and a name.
  MemoryRange range;
  Shape shape = Shape::kBuffer;
};

// Where each of the program's buffers lies, and what it is called. Thread-safe.
class BufferTable {
 public:
  void Add(VkBuffer handle, VkDeviceSize size);
  void Bind(VkBuffer handle, VkDeviceMemory memory, VkDeviceSize offset);
  void Name(VkBuffer handle, std::string_view name);
  // Returns its number, or 0 if it had none.
  uint64_t Remove(VkBuffer handle);

  // Nothing for an empty range, a null descriptor or a buffer that is gone.
  std::optional<PlacedPart> Find(const VkDescriptorBufferInfo& info) const;

 private:
  mutable Mutex mutex_;
  std::unordered_map<VkBuffer, PlacedPart> buffers_ GUARDED_BY(mutex_);
  uint64_t last_number_ GUARDED_BY(mutex_) = 0;
};

}  // namespace shaderlog::agent
