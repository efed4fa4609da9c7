#pragma once

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

struct ReflectedElement {
  ElementLayout layout;
  bool is_cut_short = false;  // It has more fields than a record holds.
};

// Describes the element of the array that ends a storage buffer. The format names each scalar, vector and
// matrix column by its path, as in "hit.weights[2]=%g". Throws if the buffer doesn't end with an array.
ReflectedElement ReflectElement(const Module& module, Id variable);

}  // namespace shaderlog::spirv
