// Taints say which findings a value derives from, as the shader runs.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv::numbers {

// A word for each scalar of a value, with the tags of the tentative findings (see Findings) that it derives
// from. Where the word is known to be 0, it is kClean and takes no code.
using Taint = std::vector<Id>;
constexpr Id kClean = 0;

bool IsClean(const Taint& taint);
// Returns a word of a taint as an id that an instruction can take.
Id WordOfTaint(Builder& code, Id word);
// Returns all the tags of a taint in one word, or kClean.
Id EmitAllTags(Builder& code, std::span<const Id> taint);
// Returns a taint that has `size` words already. Otherwise, every new word gets all its tags.
Taint EmitResized(Builder& code, const Taint& taint, size_t size);
Taint EmitUnion(Builder& code, std::span<const Taint> taints, size_t size);
// These take one boolean for all words, or one for each.
Taint EmitChoice(Builder& code, std::span<const Id> conditions, const Taint& if_true, const Taint& if_false);
Taint EmitCleanWhere(Builder& code, std::span<const Id> conditions, const Taint& taint);

// Lays out the taint of each type. Taints must fit in registers, so the elements of a long array share the
// words of one element. The parts of a large struct, or of an unknown type, share one word.
class TaintLayout {
 public:
  // The words that a part has, within the taint of a whole value.
  struct Part {
    Instruction type;
    size_t offset = 0;
    size_t size = 1;
    bool is_shared = false;  // With other parts.
  };

  explicit TaintLayout(const Module& module) : module_(module) {}

  Part Whole(Instruction type) { return {type, 0, ShapeOf(type).size}; }
  Part PartOf(const Part& whole, uint32_t index);
  // Returns how many parts have words of their own, which is all or none.
  uint32_t SeparateParts(const Part& whole);

 private:
  struct Shape {
    size_t size = 1;
    uint32_t separate_parts = 0;
  };

  Shape ShapeOf(Instruction type, int depth = 0);
  Shape Measure(Instruction type, int depth);

  const Module& module_;
  std::unordered_map<Id, Shape> shapes_;
};

}  // namespace shaderlog::spirv::numbers
