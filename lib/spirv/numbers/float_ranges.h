#pragma once

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "lib/spirv/editor.h"

namespace shaderlog::spirv::numbers {

// Proves of some instructions that they can't make a NaN or an infinity, so that they need no test. Those are
// ones such as x * 0.5, x + 1, sqrt(dot(v, v)) and a product of clamped values.
class FloatRanges {
 public:
  explicit FloatRanges(const Editor& editor);

  bool IsSafe(Instruction computation) const;

 private:
  // Each component of a value lies in its range, or is a NaN. Only an infinite bound admits an infinity.
  struct Range {
    double Greatest() const { return std::max(-low, high); }
    double Least() const { return std::max({low, -high, 0.0}); }

    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
  };

  void Visit(Instruction instruction);
  Range Of(Id value) const;
  Range OfAll(std::span<const Id> values) const;
  Range OfResult(Instruction instruction) const;
  Range OfGlsl(Instruction instruction) const;
  Range OfProduct(Id a, Id b) const;
  bool IsWide(Id value) const;

  const Module& module_;
  std::unordered_map<Id, Range> ranges_;  // By value, or by a variable that one store sets.
  std::unordered_map<Id, int> writes_;    // By variable, with any other use that isn't a read.
};

}  // namespace shaderlog::spirv::numbers
