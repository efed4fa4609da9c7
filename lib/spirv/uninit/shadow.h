// A shadow is a 32-bit word that says, as the shader runs, whether one scalar is set. It is one of:
// - kUnset, for a scalar that nothing has set, or a copy of one
// - a label, for a scalar that was computed from one of those, which names the first such use
// - kSet
// The shadow of a result is the least of the labels of its terms.
#pragma once

#include <spirv/unified1/GLSL.std.450.h>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv::uninit {

constexpr uint32_t kUnset = 0;
constexpr uint32_t kSet = ~0U;

// From its lowest bit, a label has the indices of the element that was used, the number of the use, and a bit
// for a use that is probably harmless.
constexpr uint32_t kIndexBits = 20;
constexpr uint32_t kHarmless = 1U << 31;

inline Id Is(Builder& code, Id word, uint32_t value) {
  return code.Bool(spv::OpIEqual, {word, code.Constant(value)});
}

inline Id Least(Builder& code, Id a, Id b) {
  if (a == b || b == code.Constant(kSet)) return a;
  if (a == code.Constant(kSet)) return b;
  return code.Uint(spv::OpExtInst, {code.editor().Import("GLSL.std.450"), GLSLstd450UMin, a, b});
}

}  // namespace shaderlog::spirv::uninit
