// How a shader reaches its command's Slot: through an address in the last 8 bytes of the push constants.
#pragma once

#include <optional>

#include "lib/spirv/builder.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// Returns whether the entry point's own push constants may reach into those 8 bytes.
bool ReadsPushTail(const Module& module, EntryPoint entry, const Target& target);

// Gives the entry point a push constant block that holds the slot's address.
//
// An entry point may have only one block, so the shader's own members must move. Normally they join the new
// block. If ReadsPushTail is true, the shader reads them from the copy that follows the slot instead. Either
// way they get a new struct type, since other code may use the old one.
class PushBlock {
 public:
  PushBlock(Editor& editor, const Target& target);

  // Loads the address as a uvec2, since devices needn't support 64-bit integers.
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
