// Which instructions a record must be written ahead of, on lavapipe.
#pragma once

#include <compare>
#include <vector>

#include "lib/spirv/module.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {

// One descriptor of a buffer.
struct BufferDescriptor {
  Id variable = 0;
  uint32_t element = 0;  // If the variable is an array.

  auto operator<=>(const BufferDescriptor&) const = default;
};

struct Interruption {
  // Whether the instruction may crash, wait, end the invocation or order it with another, or isn't known.
  bool is_possible = false;
  // Otherwise, the buffers that it accesses. The driver keeps those accesses in range, but a descriptor that
  // is unset or stale can crash at its first use.
  std::vector<BufferDescriptor> buffers;
};

// The instruction must be neither a call nor the end of a block.
Interruption InterruptionBy(const Module& module, Instruction instruction, const Target& target);

}  // namespace shaderlog::spirv
