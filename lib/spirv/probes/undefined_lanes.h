#pragma once

#include <cstdint>
#include <unordered_map>

#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// Tracks which components of scalars and vectors come from an OpUndef. An optimizer puts an OpUndef in each
// lane that nothing reads, but still computes with the whole vector. Those lanes hold arbitrary values, which
// the NaN check must ignore.
class UndefinedLanes {
 public:
  explicit UndefinedLanes(const Module& module);

  // Call it for each instruction of a function, in order.
  void Visit(Instruction instruction);
  // Returns whether the lane is undefined on every path through the shader.
  bool Has(Id value, size_t lane) const { return lane < kMaxLanes && (Of(value) >> lane & 1) != 0; }

 private:
  using Mask = uint32_t;
  static constexpr uint32_t kMaxLanes = 16;

  Mask Of(Id value) const;
  Mask OfResult(Instruction instruction) const;
  Mask OfAny(std::span<const Id> values) const;
  Mask OfConstruction(Instruction instruction) const;
  Mask OfShuffle(Instruction instruction) const;
  uint32_t LanesOf(Id value) const;

  const Module& module_;
  std::unordered_map<Id, Mask> masks_;  // Only those that aren't 0.
};

}  // namespace shaderlog::spirv
