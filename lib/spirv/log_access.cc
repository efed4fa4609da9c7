#include "lib/spirv/log_access.h"

#include <cstddef>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"

namespace shaderlog::spirv {

Id ChooseAtomicScope(Editor& editor, const Target& target) {
  if (editor.module().MemoryModel()[1] != spv::MemoryModelVulkan) return editor.Constant(spv::ScopeDevice);
  if (!target.device_scope) return editor.Constant(spv::ScopeQueueFamily);
  editor.RequireCapability(spv::CapabilityVulkanMemoryModelDeviceScope);
  return editor.Constant(spv::ScopeDevice);
}

Id EmitMix(Builder& code, Id state, std::span<const Id> words) {
  for (const Id word : words) {
    const Id product =
        code.Uint(spv::OpIMul, {code.Uint(spv::OpBitwiseXor, {state, word}), code.Constant(kMixMultiplier)});
    state = code.Uint(spv::OpBitwiseXor,
                      {product, code.Uint(spv::OpShiftRightLogical, {product, code.Constant(kMixShift)})});
  }
  return state;
}

Id LogAccess::Atomic(spv::Op op, size_t field, Id value) const {
  const Id pointer = WordPointer(code_.Constant(WordAt(field)));
  return code_.Uint(op, {pointer, atomic_scope_, code_.Constant(spv::MemorySemanticsMaskNone), value});
}

Id LogAccess::Reserve(const Header& header, Id size, bool may_use_reserve) const {
  const auto reserve = [&](size_t cursor_field, size_t end_field) {
    const Id offset = Atomic(spv::OpAtomicIAdd, cursor_field, size);
    const Id fits = code_.Bool(spv::OpULessThan, {offset, header[WordAt(end_field)]});
    return code_.Uint(spv::OpSelect, {fits, offset, code_.Constant(kNoRoom)});
  };
  const Id offset = reserve(offsetof(LogHeader, main_cursor), offsetof(LogHeader, main_end));
  if (!may_use_reserve) return offset;
  const auto in_reserve = [&] {
    return reserve(offsetof(LogHeader, reserve_cursor), offsetof(LogHeader, reserve_end));
  };
  return code_.Choose(code_.IsZero(offset), in_reserve, offset);
}

void LogAccess::CountLoss(Id records, Id words) const {
  AddWithCarry(offsetof(LogHeader, lost_records), records);
  AddWithCarry(offsetof(LogHeader, lost_words), words);
}

// `main_end` is never 0, but the compiler can't know that, so it must keep the select.
Id LogAccess::Freeze(const Header& header, Id word) const {
  const Id never = code_.IsZero(header[WordAt(offsetof(LogHeader, main_end))]);
  return code_.Uint(spv::OpSelect, {never, code_.Constant(0), word});
}

void LogAccess::AddWithCarry(size_t field, Id amount) const {
  const Id sum = code_.Uint(spv::OpIAdd, {Atomic(spv::OpAtomicIAdd, field, amount), amount});
  code_.If(code_.Bool(spv::OpULessThan, {sum, amount}),
           [&] { Atomic(spv::OpAtomicIAdd, field + sizeof(uint32_t), code_.Constant(1)); });
}

}  // namespace shaderlog::spirv
