#pragma once

#include <vector>

#include "lib/printf/argument.h"
#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// A value of this type, whose ArgumentTypeOf isn't opaque, as lib/printf/argument.h says that it travels.
std::vector<Id> EmitWords(Builder& code, Id value, Instruction type);

// Converts a scalar or vector with components of under 32 bits to the same with 32, as a whole: where such
// types are only for storage, conversion is all that they allow.
struct Widening {
  Widening(Editor& editor, ArgumentType narrow);

  spv::Op op;  // It converts either way.
  Id scalar;
  Id type;
};

}  // namespace shaderlog::spirv
