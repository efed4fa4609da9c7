// Where a value has an effect. An unset value is reported only once it gets to one.
#pragma once

#include <vector>

#include "lib/spirv/uninit/components.h"

namespace shaderlog::spirv::uninit {

struct Effect {
  enum Kind : uint8_t {
    kDecides,  // It chooses a branch or an address, or is an atomic's operand.
    kLeaves,   // It goes to a buffer, an image, an output or a printf.
  };

  Kind kind = kDecides;
  Component component;
};

// Returns whether only the invocation, or its workgroup, can see memory of that storage class.
bool IsInternal(uint32_t storage);

std::vector<Effect> EffectsOf(const Module& module, const Components& components, Instruction instruction);

}  // namespace shaderlog::spirv::uninit
