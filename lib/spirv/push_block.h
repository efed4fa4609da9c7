// How a shader reaches its command's Slot: through an address in the last 8 bytes of the push constants.
#pragma once

#include <optional>

#include "lib/spirv/builder.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// Whether the entry point's own push constants may reach into those 8 bytes.
bool ReadsPushTail(const Module& module, EntryPoint entry, const Target& target);

// Gives the entry point a push constant block that holds the slot's address.
//
// An entry point has one block at most, so its own members move. They join the new block, unless
// ReadsPushTail: then the shader reads them from the copy that follows the slot. Either way they get a new
// struct type, since the old one may be in use elsewhere.
class PushBlock {
 public:
  PushBlock(Editor& editor, const Target& target);

  // As a uvec2, since 64-bit integers are optional.
  Id LoadSlotAddress(Builder& code) const;

 private:
  Id DeclareBlock(std::optional<Instruction> members_of, bool with_address);
  void RedirectUses(Id old_variable, std::span<const Instruction> function);
  Id EmitLoad(Builder& code, Id pointer, bool of_whole_block, Id result);
  Id EmitBlockPointer(Builder& code) const;

  Editor& editor_;
  Target target_;
  std::optional<Instruction> old_struct_;
  Id variable_ = 0;
  uint32_t address_member_ = 0;
  Id moved_struct_ = 0;  // Where the old members are now, and in which storage class.
  spv::StorageClass moved_storage_ = spv::StorageClassPushConstant;
};

}  // namespace shaderlog::spirv
