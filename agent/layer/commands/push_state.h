#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "agent/layer/pipelines/push_layout.h"

namespace shaderlog::agent {

// Makes all the pushes of one kind into one command buffer, and keeps the layer's from changing what the
// program's shaders read.
//
// Vulkan keeps push constants for each stage. A value stays readable through the layout that pushed it until
// the program pushes the same word for one of its stages. Two things that the layer does would overwrite it
// sooner:
//
//  - The slot's address goes into the last two words of every stage. PushSlotAddress is undone at once.
//  - Widened ranges make a push name more stages than the program did. So after a push through another
//    layout, the earlier values count as displaced, and are pushed again before work that may read them.
class PushState {
 public:
  PushState(VkCommandBuffer commands, uint32_t bytes)
      : commands_(commands), words_(bytes / 4), stages_(bytes / 4) {}

  // The latest value of each word. After PrepareFor, these are what shaders of that layout should read.
  std::span<const uint32_t> words() const { return words_; }

  bool has_pushed_tail() const;

  // Pushed values are undefined at the start of a recording, and after it executes secondaries.
  void Forget();
  // A command that the layer can't read has pushed, so the layer must bring back nothing older.
  void NoteUnknownPush();

  // Makes a push of the program's. `through` is as for PushLayout::Push.
  void Push(const PushLayout& layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
            const void* values, VkPipelineLayout through = VK_NULL_HANDLE) {
    layout.Push(commands_, offset, size, values, through);
    if (uint64_t{offset} + size > words_.size() * 4) return;
    const uint32_t first = offset / 4;
    const uint32_t end = first + size / 4;
    if (layout_ != &layout || (displaced_stages_ & stages) != 0) MakeWayFor(layout, stages, first, end);
    // Most pushes have a word or two, which one call of memcpy would take longer over.
    for (uint32_t i = first; i < end; ++i) {
      std::memcpy(&words_[i], static_cast<const char*>(values) + (i - first) * 4, 4);
      stages_[i] = stages;
    }
  }

  // Call it before each command that runs shaders with this layout.
  void PrepareFor(const PushLayout& layout) {
    if ((displaced_stages_ & layout.program_stages()) != 0) BringBack(layout);
  }

  void PushSlotAddress(const PushLayout& layout, uint64_t address);
  void UndoSlotAddress(const PushLayout& layout) const;
  // Pushes the program's values again, after a push that didn't go through this class.
  void Restore() const {
    if (layout_ != nullptr) PushAgain(0);
  }

 private:
  struct DisplacedWord {
    const PushLayout* layout;
    VkShaderStageFlags stages;
    uint32_t index;
    uint32_t value;
  };

  // Prepares for the program's push of those words.
  void MakeWayFor(const PushLayout& layout, VkShaderStageFlags stages, uint32_t first, uint32_t end);
  void SwitchTo(const PushLayout& layout);
  void BringBack(const PushLayout& layout);
  template <typename Test>
  void DropDisplaced(Test test);
  // Pushes the current layout's words again, from that index on.
  void PushAgain(size_t first) const;

  VkCommandBuffer commands_;
  const PushLayout* layout_ = nullptr;  // Of the last push.
  std::vector<uint32_t> words_;
  std::vector<VkShaderStageFlags> stages_;  // For each word. 0 unless it was pushed through `layout_`.
  bool may_have_gaps_ = true;               // Words of push data that nobody has pushed.
  std::vector<DisplacedWord> displaced_;
  VkShaderStageFlags displaced_stages_ = 0;  // All of theirs, which spares most commands a search.
};

}  // namespace shaderlog::agent
