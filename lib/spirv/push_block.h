// How a shader reaches its command's Slot: through an address in the last 8 bytes of the push constants.
#pragma once

#include <optional>

#include "lib/spirv/builder.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// Returns whether the entry point's own push constants may reach into those 8 bytes.
bool ReadsPushTail(const Module& module, EntryPoint entry, const Target& target);

// Returns the bytes of the largest uniform block in `set` whose binding is among the `count` from `first` on,
// since a heap's mapping may put such a block in the push data. Returns 0 if there is none, and nothing if a
// size isn't known.
std::optional<uint64_t> UniformBlockBytes(const Module& module, uint32_t set, uint32_t first, uint32_t count);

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
  // Loads a part of the shader's own push constants, which the entry point must use.
  Id LoadOwn(Builder& code, Id type, std::span<const Id> indices) const;

 private:
  bool StaysPushed() const { return moved_storage_ == spv::StorageClassPushConstant; }
  void RequireWideScalars(Id type) const;
  Id DeclareBlock(std::optional<Instruction> members_of, bool with_address);
  void RedirectUses(Id old_variable, std::span<const Instruction> function);
  // Returns the type that a pointer into the old block has once that has moved.
  Id MovedTypeOf(Id pointer) const;
  void EmitRead(Builder& code, Instruction read, Id pointer, bool of_whole_block);
  Id EmitLoad(Builder& code, Id type, Id pointer, Id result) const;
  Id EmitLoadOfBlock(Builder& code, Id result);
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
