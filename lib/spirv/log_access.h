// The operations on log memory that all packet writers share. Every value here is a 32-bit unsigned integer.
#pragma once

#include <array>
#include <span>

#include "lib/spirv/device_memory.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// The offset of a packet that didn't fit. No real packet has it, since the LogHeader is at offset 0.
constexpr uint32_t kNoRoom = 0;

// Returns the widest scope that the module's memory model and the device allow.
Id ChooseAtomicScope(Editor& editor, const Target& target);

// Folds words into a check with Mix (lib/packet/packet.h).
Id EmitMix(Builder& code, Id state, std::span<const Id> words);

// Emits accesses to one log memory, including the atomics on its header.
class LogAccess : public DeviceMemory {
 public:
  using Header = std::array<Id, 4>;  // The first words of the LogHeader.

  // `address` is a uvec2.
  LogAccess(FunctionBuilder& code, const MemoryViews& views, Id address, Id atomic_scope)
      : DeviceMemory(code, views, address), code_(code), atomic_scope_(atomic_scope) {}

  // Emits an atomic on the LogHeader's word at byte offset `field`. The atomic is relaxed, so that it
  // orders nothing in the program.
  Id Atomic(spv::Op op, size_t field, Id value) const;
  // Returns the offset of `size` new words, or kNoRoom. A failure leaves the cursors past their ends.
  Id Reserve(const Header& header, Id size, bool may_use_reserve) const;
  void CountLoss(Id records, Id words) const;
  // Returns `word` as a value that has the same bits at every use, like LLVM's `freeze`. A compiler may give
  // an undefined value, such as an unset variable, different bits at each use, and its packet would then fail
  // the payload check.
  Id Freeze(const Header& header, Id word) const;

 private:
  void AddWithCarry(size_t field, Id amount) const;

  FunctionBuilder& code_;
  Id atomic_scope_;
};

}  // namespace shaderlog::spirv
