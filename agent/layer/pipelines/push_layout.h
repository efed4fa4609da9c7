// Room for the slot's address in every pipeline layout.
//
// Layouts whose push constant ranges differ are incompatible for every descriptor set, and linked libraries
// and shader objects need identical ranges. So all are widened by the same rule, whether their shaders log or
// not. Shaders that use descriptor heaps have no ranges, and can all reach the end of the push data.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "agent/layer/dispatch/driver.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Where the slot's address goes among that many bytes.
inline uint32_t TailOffset(uint32_t push_bytes) { return spirv::Target{push_bytes}.slot_address_offset(); }

// One list of the program's ranges, widened, or else the push data of descriptor heaps.
class PushLayout {
 public:
  PushLayout(const Driver& driver, std::span<const VkPushConstantRange> original);
  // For push data.
  explicit PushLayout(const Driver& driver);
  PushLayout(const PushLayout&) = delete;
  PushLayout& operator=(const PushLayout&) = delete;
  ~PushLayout();

  bool is_push_data() const { return ranges_.empty(); }
  uint32_t bytes() const {
    return is_push_data() ? driver_.traits.push_data_bytes : driver_.traits.push_constant_bytes;
  }
  std::span<const VkPushConstantRange> ranges() const { return ranges_; }
  // Replaces the ranges in a create info.
  template <typename Info>
  void WriteRangesTo(Info& info) const {
    info.pushConstantRangeCount = static_cast<uint32_t>(ranges_.size());
    info.pPushConstantRanges = ranges_.data();
  }
  // The stages of the program's own ranges.
  VkShaderStageFlags program_stages() const { return program_stages_; }
  // Whether the program may push into the last 8 bytes.
  bool program_uses_tail() const { return program_uses_tail_; }

  // Pushes with the stage flags that the widened ranges demand, in as many pieces as that takes.
  // `through` is a layout of the program's with these ranges, if the push is the program's.
  void Push(VkCommandBuffer commands, uint32_t offset, uint32_t size, const void* values,
            VkPipelineLayout through = VK_NULL_HANDLE) const {
    if (through == VK_NULL_HANDLE) through = handle_;
    for (const Piece& piece : pieces_) {
      if (offset >= piece.begin && offset + size <= piece.end)
        return push_(commands, through, piece.stages, offset, size, values);
    }
    PushOtherwise(commands, offset, size, values, through);
  }

 private:
  // Bytes that the same ranges cover. A push must name exactly the stages of those.
  struct Piece {
    uint32_t begin;
    uint32_t end;
    VkShaderStageFlags stages;
  };

  // For push data, and for a push that spans pieces.
  void PushOtherwise(VkCommandBuffer commands, uint32_t offset, uint32_t size, const void* values,
                     VkPipelineLayout through) const;

  const Driver& driver_;
  const PFN_vkCmdPushConstants push_ = driver_.next.CmdPushConstants;
  std::vector<Piece> pieces_;
  std::vector<VkPushConstantRange> ranges_;
  VkShaderStageFlags program_stages_ = 0;
  bool program_uses_tail_ = false;
  // Has the ranges and no sets. The program's layouts won't do, since it may destroy them while pipelines
  // live.
  VkPipelineLayout handle_ = VK_NULL_HANDLE;
};

// A PushLayout for each distinct list of ranges, for as long as the device lives. Thread-safe.
class PushLayouts {
 public:
  explicit PushLayouts(const Driver& driver) : driver_(driver), push_data_(driver) {}

  std::shared_ptr<const PushLayout> For(std::span<const VkPushConstantRange> original);
  const PushLayout& push_data() const { return push_data_; }

 private:
  const Driver& driver_;
  const PushLayout push_data_;
  Mutex mutex_;
  std::map<std::string, std::shared_ptr<const PushLayout>, std::less<>> layouts_
      GUARDED_BY(mutex_);  // By the ranges' bytes.
};

}  // namespace shaderlog::agent
