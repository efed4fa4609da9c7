#include "lib/spirv/push_block.h"

#include <algorithm>
#include <unordered_set>

#include "lib/packet/packet.h"
#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/pointers.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

bool IsPushVariable(Instruction global) {
  return IsVariable(global.op()) && global[2] == spv::StorageClassPushConstant;
}

std::optional<Id> FindPushVariable(const Module& module,
                                   std::span<const std::span<const Instruction>> functions) {
  std::unordered_set<Id> variables;
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsPushVariable(global)) variables.insert(global[1]);
  }
  if (variables.empty()) return std::nullopt;
  for (const std::span<const Instruction> function : functions) {
    for (const Instruction instruction : function) {
      for (const Id pointer : PointersUsedBy(module, instruction)) {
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

std::optional<uint64_t> UniformBlockBytes(const Module& module, uint32_t set, uint32_t first,
                                          uint32_t count) {
  uint64_t largest = 0;
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (!IsVariable(global.op()) || global[2] != spv::StorageClassUniform) continue;
    const uint32_t binding = module.Decoration(global[1], spv::DecorationBinding).value_or(0);
    if (module.Decoration(global[1], spv::DecorationDescriptorSet).value_or(0) != set || binding < first ||
        binding - first >= count || IsStorageBuffer(module, global)) {
      continue;
    }
    const Instruction block = PointeeOf(module, global[1]);
    const auto extent = block.op() == spv::OpTypeStruct ? ExtentOfStruct(module, block[0]) : std::nullopt;
    if (!extent) return std::nullopt;
    largest = std::max(largest, *extent);
  }
  return largest;
}

PushBlock::PushBlock(Editor& editor, const Target& target) : editor_(editor), target_(target) {
  const Module& module = editor.module();
  if (module.HasCapability(spv::CapabilityPushConstantBanksNV))
    Fail("its push constants are in banks; run with --hide-extension VK_NV_push_constant_bank");
  editor.UseDeviceAddresses();
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsPushVariable(global)) editor.RemoveFromInterface(global[1]);
  }

  const std::optional<Id> old_variable = FindPushVariable(module, editor.functions());
  if (old_variable) old_struct_ = PointeeOf(module, *old_variable);
  if (old_struct_ && old_struct_->op() != spv::OpTypeStruct) Fail("its push constants aren't a struct");
  const bool moves_to_slot = old_variable && ReachesTail(module, *old_variable, target);
  if (moves_to_slot) RequireWideScalars((*old_struct_)[0]);
  const Id block = DeclareBlock(moves_to_slot ? std::nullopt : old_struct_, true);
  variable_ = editor.AddVariable(spv::StorageClassPushConstant, block);
  if (!old_variable) return;

  moved_struct_ = moves_to_slot ? DeclareBlock(old_struct_, false) : block;
  if (moves_to_slot) moved_storage_ = spv::StorageClassPhysicalStorageBuffer;
  for (const std::span<const Instruction> function : editor.functions())
    RedirectUses(*old_variable, function);
}

// Reading narrow scalars from the copy would take device features that the program may have left off.
void PushBlock::RequireWideScalars(Id type) const {
  if (AlignmentOf(editor_.module(), type).narrowest_scalar >= sizeof(uint32_t)) return;
  Fail("its push constants have 8- or 16-bit members and may reach past byte {}; widen them, or push less",
       target_.slot_address_offset());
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
  if (StaysPushed()) return variable_;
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
  const Module& module = editor_.module();
  std::unordered_set<Id> whole{old_variable};  // Pointers to the block.
  std::unordered_set<Id> parts;                // Pointers into it whose storage class has changed.
  for (const Instruction instruction : function) {
    for (Id pointer : PointersUsedBy(module, instruction)) {
      bool is_whole = whole.contains(pointer);
      if (!is_whole && !parts.contains(pointer)) continue;

      Builder code(editor_);
      if (is_whole && module.TypeOf(pointer).op() == spv::OpTypeUntypedPointerKHR) {
        // It may be read as any type, so it becomes an untyped pointer to the new block's first byte.
        const Id block = EmitBlockPointer(code);
        pointer = code.Value(spv::OpUntypedAccessChainKHR, MovedTypeOf(pointer), {moved_struct_, block});
        is_whole = false;
      }
      const std::optional<Chain> chain = ChainOf(instruction);
      if (!chain) {
        EmitRead(code, instruction, pointer, is_whole);
      } else if (is_whole && chain->base_type == 0 && chain->indices.empty()) {
        // This is an alias of the whole block. It must point to the new block, or it would keep the old one
        // in use.
        whole.insert(instruction[1]);
        const Id block = EmitBlockPointer(code);
        code.Statement(spv::OpCopyObject,
                       {editor_.Pointer(moved_storage_, moved_struct_), instruction[1], block});
      } else {
        Words operands{is_whole ? EmitBlockPointer(code) : pointer};
        if (chain->base_type != 0) operands.insert(operands.begin(), chain->base_type);
        operands.insert(operands.end(), chain->indices.begin(), chain->indices.end());
        code.Statement(instruction.op(), {MovedTypeOf(instruction[1]), instruction[1]}, operands);
        if (!StaysPushed()) parts.insert(instruction[1]);
      }
      editor_.Replace(instruction, code.Take());
    }
  }
}

Id PushBlock::MovedTypeOf(Id pointer) const {
  const Instruction type = editor_.module().TypeOf(pointer);
  if (StaysPushed()) return type[0];
  return type.op() == spv::OpTypePointer ? editor_.Pointer(moved_storage_, type[2])
                                         : editor_.Type(type.op(), {moved_storage_});
}

void PushBlock::EmitRead(Builder& code, Instruction read, Id pointer, bool of_whole_block) {
  const Module& module = editor_.module();
  const auto load = [&](Id type, Id result) {
    return of_whole_block ? EmitLoadOfBlock(code, result) : EmitLoad(code, type, pointer, result);
  };
  if (read.op() == spv::OpLoad) {
    load(read[0], read[1]);
  } else if (read.op() == spv::OpCopyMemory) {
    const Id typed = read[module.TypeOf(read[1]).op() == spv::OpTypePointer ? 1 : 0];
    code.Statement(spv::OpStore, {read[0], load(PointeeOf(module, typed)[0], editor_.NewId())});
  } else if (read.op() == spv::OpCopyMemorySized && StaysPushed()) {
    const Id source = of_whole_block ? variable_ : pointer;
    code.Statement(read.op(), {read[0], source}, read.From(2));
  } else {
    Fail("it passes a pointer to its push constants to {}",
         read.op() == spv::OpFunctionCall ? "a function" : "an instruction that can't be redirected");
  }
}

Id PushBlock::EmitLoad(Builder& code, Id type, Id pointer, Id result) const {
  Words access;
  if (!StaysPushed()) {
    RequireWideScalars(type);
    access = {spv::MemoryAccessAlignedMask, AlignmentOf(editor_.module(), type).widest_scalar};
  }
  code.Statement(spv::OpLoad, {type, result, pointer}, access);
  return result;
}

Id PushBlock::LoadOwn(Builder& code, Id type, std::span<const Id> indices) const {
  const Id block = EmitBlockPointer(code);
  const Id pointer = code.Value(spv::OpAccessChain, editor_.Pointer(moved_storage_, type), {block}, indices);
  return EmitLoad(code, type, pointer, editor_.NewId());
}

Id PushBlock::EmitLoadOfBlock(Builder& code, Id result) {
  Words members;
  for (const Id type : old_struct_->From(1))
    members.push_back(LoadOwn(code, type, std::array{code.Constant(static_cast<uint32_t>(members.size()))}));
  code.Statement(spv::OpCompositeConstruct, {(*old_struct_)[0], result}, members);
  return result;
}

}  // namespace shaderlog::spirv
