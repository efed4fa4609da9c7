// Questions about a module's types.
#pragma once

#include <cstdint>
#include <optional>

#include "lib/printf/argument.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// Returns how a value of this type is logged. It is kOpaque unless it is a scalar, a vector or a device
// address.
ArgumentType ArgumentTypeOf(const Module& module, Instruction type);

// The sizes of a type's scalars at any depth, and the strictest alignment that any layout gives the type. All
// are in bytes.
struct Alignment {
  uint32_t narrowest_scalar = 8;
  uint32_t widest_scalar = 1;  // Also the least that any layout aligns it to.
  uint32_t strictest = 1;
};
Alignment AlignmentOf(const Module& module, Id type);

// Returns the offset just past the last member of an explicitly laid out struct. Returns nothing if the
// module doesn't fix it, as when an array's length is a specialization constant.
std::optional<uint64_t> ExtentOfStruct(const Module& module, Id type);

// Returns the type that a typed pointer points to, or that an untyped variable is declared to hold.
Instruction PointeeOf(const Module& module, Id pointer);

}  // namespace shaderlog::spirv
