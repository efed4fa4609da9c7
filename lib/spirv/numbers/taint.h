// Taints say which findings a value derives from, as the shader runs.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv::numbers {

// A word for each scalar of a value, which stands for the faults that it derives from, and is 0 for none.
// Where the word is known to be 0, it is kClean and takes no code.
using Taint = std::vector<Id>;
constexpr Id kClean = 0;

// Emits the code of one check's taints.
class TaintBuilder : public Builder {
 public:
  // How two words become one. Either each bit is a tag, or a whole word names one fault.
  enum class Join : bool { kUnion, kGreatest };

  TaintBuilder(Editor& editor, Join join) : Builder(editor), join_(join) {}

  Id Joined(Id a, Id b);

 private:
  Join join_;
};

bool IsClean(const Taint& taint);
// Returns a word of a taint as an id that an instruction can take.
Id WordOfTaint(Builder& code, Id word);
// Returns all the words of a taint joined in one, or kClean.
Id EmitJoined(TaintBuilder& code, std::span<const Id> taint);
// Returns a taint that has `size` words already. Otherwise, every new word joins all the old ones.
Taint EmitResized(TaintBuilder& code, const Taint& taint, size_t size);
Taint EmitUnion(TaintBuilder& code, std::span<const Taint> taints, size_t size);
// These take one boolean for all words, or one for each.
Taint EmitChoice(TaintBuilder& code, std::span<const Id> conditions, const Taint& if_true,
                 const Taint& if_false);
Taint EmitCleanWhere(TaintBuilder& code, std::span<const Id> conditions, const Taint& taint);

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
