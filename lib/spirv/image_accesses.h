#pragma once

#include <span>

#include "lib/spirv/resource_accesses.h"

namespace shaderlog::spirv {

// Adds the loads, stores, atomics and samples that these functions perform on images. An image that is a
// function's parameter stands for each that the function is given.
//
// A computed index into an array of images is followed only in a compute shader. In other stages it usually
// chooses among textures, which would cost every draw a rewrite.
void FindImageAccesses(const Module& module, std::span<const std::span<const Instruction>> bodies,
                       Stage stage, FoundAccesses& found);

}  // namespace shaderlog::spirv
