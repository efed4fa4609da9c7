#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/debug/variables.h"
#include "lib/spirv/logpoints/arithmetic.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::spirv {

// A variable, or a part of one.
struct VariablePart {
  struct Index {
    uint32_t constant = 0;
    Id computed = 0;  // If set, it stands in for the constant. It is a 32-bit unsigned integer, and in range.
  };

  explicit VariablePart(const Variable& whole) : variable(whole), name(whole.name), type(whole.type) {}

  // Returns how many parts it has, if that is known.
  std::optional<uint32_t> length() const {
    return swizzle.empty() ? type->length : static_cast<uint32_t>(swizzle.size());
  }
  // Returns one of them, under a name such as "light.colour", "uv.x" or "taps[2]".
  VariablePart At(uint32_t index) const;

  Variable variable;
  std::string name;
  const DataType* type;
  std::vector<Index> path;
  std::vector<uint32_t> swizzle;  // The components of a vector, if it is a choice of several.
  std::vector<Id> requirements;   // Booleans that say whether its indices were in range.
};

// Emits reads of variables at one program point. A read never leaves the bounds of its variable, and stays
// within one block. The arguments must outlive it.
class VariableReader {
 public:
  VariableReader(Builder& code, Variables& variables, const PushBlock& push_block, const ProgramPoint& point);

  // Returns the element of an array, a matrix or a vector at an index that the shader computes.
  VariablePart ElementOf(VariablePart container, const Number& index);
  // Returns nothing if the scalar is optimized out. Throws if reading it isn't safe.
  std::optional<ScalarWords> Read(const VariablePart& scalar);

 private:
  std::optional<Location> Locate(const VariablePart& part);
  Instruction TypeAt(const Location& location, size_t depth) const;
  Id LengthOf(const VariablePart& container);
  std::optional<ScalarWords> ReadEachChoice(const VariablePart& scalar, size_t depth);
  std::optional<ScalarWords> Extract(const Location& location);
  std::optional<ScalarWords> Load(const VariablePart& scalar, const Location& location);
  std::vector<Id> LoadWords(Builder& code, const Location& location, Instruction type,
                            std::span<const Id> indices);
  void AllowReading(Id buffer);

  Builder& code_;
  Editor& editor_;
  const Module& module_;
  Variables& variables_;
  const PushBlock& push_block_;
  ProgramPoint point_;
  size_t reads_ = 0;
};

}  // namespace shaderlog::spirv
