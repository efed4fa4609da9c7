#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/debug/variable_part.h"
#include "lib/spirv/debug/variables.h"
#include "lib/spirv/logpoints/arithmetic.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::spirv {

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
