// Questions about a module's types.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/printf/argument.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// How a value of this type is logged: kOpaque unless it is a scalar, a vector or a device address.
ArgumentType ArgumentTypeOf(const Module& module, Instruction type);

// The bytes that a type's scalars take, at any depth, and the most that any layout aligns the type to.
struct Alignment {
  uint32_t narrowest_scalar = 8;
  uint32_t widest_scalar = 1;  // Also the least that any layout aligns it to.
  uint32_t strictest = 1;
};
Alignment AlignmentOf(const Module& module, Id type);

// How many bytes from its start an explicitly laid out struct reaches. Nothing if that isn't fixed by the
// module, as with an array whose length is a specialization constant.
std::optional<uint64_t> ExtentOfStruct(const Module& module, Id type);

// The type that a pointer-typed value, such as a variable, points to.
Instruction PointeeOf(const Module& module, Id pointer);

}  // namespace shaderlog::spirv
