// What every writer of packets does to log memory. All values here are 32-bit unsigned integers.
#pragma once

#include <array>
#include <span>

#include "lib/spirv/device_memory.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// The offset of a packet that got no room. Offset 0 is the header's.
constexpr uint32_t kNoRoom = 0;

// The widest scope that the module's memory model and the device allow.
Id ChooseAtomicScope(Editor& editor, const Target& target);

// Folds words into a check with Mix (lib/packet/packet.h).
Id EmitMix(Builder& code, Id state, std::span<const Id> words);

class LogAccess : public DeviceMemory {
 public:
  using Header = std::array<Id, 4>;  // The first words of the LogHeader.

  // `address` is a uvec2.
  LogAccess(FunctionBuilder& code, const MemoryViews& views, Id address, Id atomic_scope)
      : DeviceMemory(code, views, address), code_(code), atomic_scope_(atomic_scope) {}

  // On the word at that offset in the LogHeader. It is relaxed, since it must order nothing in the program.
  Id Atomic(spv::Op op, size_t field, Id value) const;
  void CountLoss(Id records, Id words) const;
  // A compiler may give an undefined value, such as that of a variable that was never set, different bits at
  // each use, so that a packet fails its check. The result has the same at all of them.
  Id Pinned(const Header& header, Id word) const;

 private:
  void AddWithCarry(size_t field, Id amount) const;

  FunctionBuilder& code_;
  Id atomic_scope_;
};

}  // namespace shaderlog::spirv
