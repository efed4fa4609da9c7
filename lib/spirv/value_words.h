#pragma once

#include <vector>

#include "lib/printf/argument.h"
#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// Emits the words that a record holds for a value, as lib/printf/argument.h describes them. The type must not
// be opaque.
std::vector<Id> EmitWords(Builder& code, Id value, Instruction type);

// The conversion of a scalar or vector with narrow components to one with 32-bit components. It converts the
// whole value at once, since conversion is the only operation allowed on a type that is only for storage.
struct Widening {
  Widening(Editor& editor, ArgumentType narrow);

  spv::Op op;  // It converts either way.
  Id scalar;
  Id type;
};

}  // namespace shaderlog::spirv
