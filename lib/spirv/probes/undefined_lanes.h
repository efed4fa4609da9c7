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
  // Which paths through the shader must leave a lane undefined, for it to count. kAny doesn't count a value
  // that is wholly undefined on some paths, since that is a variable which the program hasn't set there, and
  // won't read.
  enum class Paths : bool { kEvery, kAny };

  UndefinedLanes(const Module& module, Paths paths);

  // Call it for each instruction of a function, in order. Returns whether that has changed an answer. For
  // kAny, repeat that until nothing changes, since a loop brings values back to its phis.
  bool Visit(Instruction instruction);
  bool Has(Id value, size_t lane) const { return lane < kMaxLanes && (Of(value) >> lane & 1) != 0; }

 private:
  using Mask = uint32_t;
  static constexpr uint32_t kMaxLanes = 16;

  Mask Of(Id value) const;
  Mask OfResult(Instruction instruction) const;
  Mask OfChoice(std::span<const Id> choices) const;
  Mask OfAny(std::span<const Id> values) const;
  Mask OfConstruction(Instruction instruction) const;
  Mask OfShuffle(Instruction instruction) const;
  uint32_t LanesOf(Id value) const;

  const Module& module_;
  Paths paths_;
  std::unordered_map<Id, Mask> masks_;  // Only those that aren't 0.
};

}  // namespace shaderlog::spirv
