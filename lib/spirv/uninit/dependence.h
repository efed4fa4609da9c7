// How each scalar that an instruction makes depends on the scalars of its operands.
#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/probes/operations.h"
#include "lib/spirv/uninit/components.h"

namespace shaderlog::spirv::uninit {

// A case in which a term doesn't count, or hardly does.
struct Exception {
  enum Kind : uint8_t {
    kIfEqual,    // As in `false && term`.
    kIfDiffers,  // As in a choice of another component.
    kIfFloatIs,  // As in `0.0 * term`, where only a NaN or an infinity still shows.
  };

  Kind kind = kIfEqual;
  Component guard;
  uint32_t constant = 0;
};

// One scalar that a result's scalar depends on.
struct Term {
  Component source;  // Its value is 0 where the instruction itself leaves the result undefined.
  bool is_copy = false;
  std::optional<Exception> exception;
};

// The terms of each scalar of a result.
using Dependence = std::vector<std::vector<Term>>;

// Returns nothing unless the instruction is one that is known to make a value from values alone, and that
// value isn't large. A phi has a term for each of its blocks, in order.
std::optional<Dependence> DependenceOf(const Module& module, const Components& components,
                                       Instruction instruction);

// Returns the scalars that choose the texel, for an instruction that reads or writes one. A coordinate may
// have more components than the image needs, and those are left out.
std::vector<Component> TexelAddressOf(const Module& module, const Components& components,
                                      Instruction instruction);

}  // namespace shaderlog::spirv::uninit
