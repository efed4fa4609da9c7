// Where a value has an effect. An unset value is reported only once it gets to one.
#pragma once

#include <vector>

#include "lib/spirv/editor.h"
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

// What is known of a scalar that is stored where others can see it.
struct StoredPart {
  bool is_from_struct = false, is_from_array = false;  // It has been part of a whole one that was a value.
  bool is_named = false;                               // If not, an optimizer may have split such a whole.
  bool has_set_neighbour = false;                      // Some scalar that is stored with it is always set.
};

// Returns whether it may well be something that nothing reads: a part of a struct or an array that is copied
// whole, a part of what the next stage gets, or a payload that the shader which is called will fill.
bool MayBePadding(const Editor& editor, Id pointer, StoredPart part);

}  // namespace shaderlog::spirv::uninit
