// What gets watched.
#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "lib/debug_buffer/buffer_decoder.h"
#include "lib/debug_buffer/watch_options.h"

namespace shaderlog::agent {

// A --watch, or a debug name that holds a layout.
struct WatchRule {
  std::string name;  // What its records show in place of a file.
  BufferLayout layout;
  std::optional<BufferPick> pick;  // Only for a --watch.
  std::optional<BufferPick> cursor;
  bool has_matched = false;
};

// One of the program's buffers that shaders can write.
struct Buffer {
  Buffer(VkBuffer buffer, VkDeviceSize bytes, bool sparse) : handle(buffer), size(bytes), is_sparse(sparse) {}

  bool can_be_read() const { return is_sparse || (memory != VK_NULL_HANDLE && !has_lost_memory); }

  const VkBuffer handle;
  const VkDeviceSize size;
  const bool is_sparse;
  std::atomic<VkDeviceMemory> memory = VK_NULL_HANDLE;
  std::atomic<bool> is_exposed = false;  // By its address or a view, through which shaders may write.
  std::atomic<bool> was_copied = false;

  // For WatchRules alone.
  std::string name;
  WatchRule* rule = nullptr;
  bool has_lost_memory = false;

  // For the ReadbackReader alone.
  struct Progress {
    BufferDecoder decoder;
    bool has_failed = false;
  };
  std::map<std::pair<const WatchRule*, VkDeviceSize>, Progress> progress;  // By rule and offset.
};

struct BufferRange {
  std::shared_ptr<Buffer> buffer;
  VkDeviceSize offset = 0;
  VkDeviceSize size = 0;

  auto operator<=>(const BufferRange&) const = default;

  VkDescriptorBufferInfo info() const { return {buffer->handle, offset, size}; }
};

// The part of a buffer that a command may write, and how to read it.
struct Target {
  const WatchRule* rule = nullptr;
  BufferRange data;
  std::optional<BufferRange> cursor;

  auto operator<=>(const Target&) const = default;

  // The same for targets that differ only in length, which share their entries.
  Target start() const { return {rule, {data.buffer, data.offset}, cursor}; }
  // Its count, if it has one. Whoever overwrites this word is taken to have cleared it all.
  VkDescriptorBufferInfo first_word() const {
    VkDescriptorBufferInfo word = cursor.value_or(data).info();
    word.range = sizeof(uint32_t);
    return word;
  }
};

}  // namespace shaderlog::agent
