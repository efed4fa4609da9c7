#include "lib/spirv/push_block.h"

#include <algorithm>
#include <unordered_set>

#include "lib/packet/packet.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

bool DerivesPointer(spv::Op op) {
  return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain || op == spv::OpCopyObject;
}

// Returns the operands through which an instruction can use a pointer to push constants.
std::span<const Id> PointersRead(Instruction instruction) {
  if (DerivesPointer(instruction.op()) || instruction.op() == spv::OpLoad)
    return instruction.From(2, 1).first(1);
  if (instruction.op() == spv::OpCopyMemory) return instruction.From(1, 1).first(1);
  if (instruction.op() == spv::OpFunctionCall) return instruction.From(3);
  return {};
}

std::optional<Id> FindPushVariable(const Module& module,
                                   std::span<const std::span<const Instruction>> functions) {
  std::unordered_set<Id> variables;
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (global.op() == spv::OpVariable && global[2] == spv::StorageClassPushConstant)
      variables.insert(global[1]);
    if ((global.words()[0] & spv::OpCodeMask) == kOpUntypedVariable &&
        global[2] == spv::StorageClassPushConstant) {
      Fail("its push constants are reached through an untyped pointer");
    }
  }
  if (variables.empty()) return std::nullopt;
  for (const std::span<const Instruction> function : functions) {
    for (const Instruction instruction : function) {
      for (const Id pointer : PointersRead(instruction)) {
        if (variables.contains(pointer)) return pointer;
      }
    }
  }
  return std::nullopt;
}

bool ReachesTail(const Module& module, Id variable, const Target& target) {
  const std::optional<uint64_t> extent = ExtentOfStruct(module, PointeeOf(module, variable)[0]);
  return !extent || *extent > target.slot_address_offset();
}

}  // namespace

bool ReadsPushTail(const Module& module, EntryPoint entry, const Target& target) {
  const std::optional<Id> variable = FindPushVariable(module, ReachableFunctions(module, entry));
  return variable && ReachesTail(module, *variable, target);
}

PushBlock::PushBlock(Editor& editor, const Target& target) : editor_(editor), target_(target) {
  const Module& module = editor.module();
  editor.UseDeviceAddresses();
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (global.op() == spv::OpVariable && global[2] == spv::StorageClassPushConstant) {
      editor.RemoveFromInterface(global[1]);
    }
  }

  const std::optional<Id> old_variable = FindPushVariable(module, editor.functions());
  if (old_variable) old_struct_ = PointeeOf(module, *old_variable);
  if (old_struct_ && old_struct_->op() != spv::OpTypeStruct) Fail("its push constants aren't a struct");
  const bool moves_to_slot = old_variable && ReachesTail(module, *old_variable, target);
  if (moves_to_slot && AlignmentOf(module, (*old_struct_)[0]).narrowest_scalar < sizeof(uint32_t)) {
    // Reading those from the copy would take device features that the program may have left off.
    Fail("its push constants have 8- or 16-bit members and may reach past byte {}; widen them, or push less",
         target.slot_address_offset());
  }
  const Id block = DeclareBlock(moves_to_slot ? std::nullopt : old_struct_, true);
  variable_ = editor.AddVariable(spv::StorageClassPushConstant, block);
  if (!old_variable) return;

  moved_struct_ = moves_to_slot ? DeclareBlock(old_struct_, false) : block;
  if (moves_to_slot) moved_storage_ = spv::StorageClassPhysicalStorageBuffer;
  for (const std::span<const Instruction> function : editor.functions())
    RedirectUses(*old_variable, function);
}

Id PushBlock::DeclareBlock(std::optional<Instruction> members_of, bool with_address) {
  const Id block = editor_.NewId();
  Words& annotations = editor_.additions(Part::kAnnotations);
  Words members;
  if (members_of) {
    members.assign(members_of->From(1).begin(), members_of->From(1).end());
    for (const Instruction annotation : editor_.module().Annotations((*members_of)[0])) {
      if (annotation.op() != spv::OpMemberDecorate) continue;
      Emit(annotations, spv::OpMemberDecorate, {block}, annotation.From(1));
    }
  }
  if (with_address) {
    address_member_ = static_cast<uint32_t>(members.size());
    members.push_back(editor_.Vector(editor_.Uint(), 2));
    Emit(annotations, spv::OpMemberDecorate,
         {block, address_member_, spv::DecorationOffset, target_.slot_address_offset()});
  }
  editor_.Decorate(block, spv::DecorationBlock);
  Emit(editor_.additions(Part::kGlobals), spv::OpTypeStruct, {block}, members);
  return block;
}

Id PushBlock::LoadSlotAddress(Builder& code) const {
  const Id uvec2 = editor_.Vector(editor_.Uint(), 2);
  const Id pointer_type = editor_.Pointer(spv::StorageClassPushConstant, uvec2);
  const Id pointer =
      code.Value(spv::OpAccessChain, pointer_type, {variable_, code.Constant(address_member_)});
  return code.Value(spv::OpLoad, uvec2, {pointer});
}

Id PushBlock::EmitBlockPointer(Builder& code) const {
  if (moved_storage_ == spv::StorageClassPushConstant) return variable_;
  // The slot's size is added to the address rather than to the members' offsets, since some members are
  // aligned to more than that size.
  const std::vector<Id> slot = code.Components(LoadSlotAddress(code), editor_.Uint(), 2);
  const Id low = code.Uint(spv::OpIAdd, {slot[0], code.Constant(sizeof(Slot))});
  const Id wrapped = code.Bool(spv::OpULessThan, {low, slot[0]});
  const Id carry = code.Uint(spv::OpSelect, {wrapped, code.Constant(1), code.Constant(0)});
  const Id high = code.Uint(spv::OpIAdd, {slot[1], carry});
  const Id address = code.Value(spv::OpCompositeConstruct, editor_.Vector(editor_.Uint(), 2), {low, high});
  return code.Value(spv::OpBitcast, editor_.Pointer(moved_storage_, moved_struct_), {address});
}

// Blocks come after those that dominate them, so one pass sees each pointer's definition before its uses.
void PushBlock::RedirectUses(Id old_variable, std::span<const Instruction> function) {
  const bool stays_pushed = moved_storage_ == spv::StorageClassPushConstant;
  std::unordered_set<Id> whole{old_variable};  // Pointers to the block.
  std::unordered_set<Id> parts;                // Pointers into it whose storage class has changed.
  for (const Instruction instruction : function) {
    for (const Id pointer : PointersRead(instruction)) {
      const bool is_whole = whole.contains(pointer);
      if (!is_whole && !parts.contains(pointer)) continue;

      Builder code(editor_);
      if (instruction.op() == spv::OpFunctionCall)
        Fail("it passes a pointer to its push constants to a function");
      if (instruction.op() == spv::OpLoad) {
        EmitLoad(code, pointer, is_whole, instruction[1]);
      } else if (instruction.op() == spv::OpCopyMemory) {
        code.Statement(spv::OpStore, {instruction[0], EmitLoad(code, pointer, is_whole, editor_.NewId())});
      } else if (is_whole && instruction.operand_count() == 3) {
        // This is an alias of the whole block. It must point to the new block, or it would keep the old one
        // in use.
        whole.insert(instruction[1]);
        const Id block = EmitBlockPointer(code);
        code.Statement(spv::OpCopyObject,
                       {editor_.Pointer(moved_storage_, moved_struct_), instruction[1], block});
      } else {
        const Id base = is_whole ? EmitBlockPointer(code) : pointer;
        const Id pointee = PointeeOf(editor_.module(), instruction[1])[0];
        const Id type = stays_pushed ? instruction[0] : editor_.Pointer(moved_storage_, pointee);
        code.Statement(instruction.op(), {type, instruction[1], base}, instruction.From(3));
        if (!stays_pushed) parts.insert(instruction[1]);
      }
      editor_.Replace(instruction, code.Take());
    }
  }
}

Id PushBlock::EmitLoad(Builder& code, Id pointer, bool of_whole_block, Id result) {
  const Module& module = editor_.module();
  const auto load = [&](Id type, Id from, Id into) {
    Words access;
    if (moved_storage_ != spv::StorageClassPushConstant) {
      access = {spv::MemoryAccessAlignedMask, AlignmentOf(module, type).widest_scalar};
    }
    code.Statement(spv::OpLoad, {type, into, from}, access);
    return into;
  };
  if (!of_whole_block) return load(PointeeOf(module, pointer)[0], pointer, result);

  const Id block = EmitBlockPointer(code);
  Words members;
  for (const Id type : old_struct_->From(1)) {
    const Id pointer_type = editor_.Pointer(moved_storage_, type);
    const Id index = code.Constant(static_cast<uint32_t>(members.size()));
    const Id member = code.Value(spv::OpAccessChain, pointer_type, {block, index});
    members.push_back(load(type, member, editor_.NewId()));
  }
  code.Statement(spv::OpCompositeConstruct, {(*old_struct_)[0], result}, members);
  return result;
}

}  // namespace shaderlog::spirv
