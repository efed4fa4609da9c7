#pragma once

#include <span>
#include <vector>

#include "lib/record/level.h"
#include "lib/record/step.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// A basic block, with its place in the source.
struct PlacedBlock {
  BasicBlock block;
  SourceLine source;  // Where it starts, if it does anything but branch.
};

// Returns the blocks of these functions, in the module's order.
std::vector<PlacedBlock> BlocksOf(const Module& module,
                                  std::span<const std::span<const Instruction>> functions);

}  // namespace shaderlog::spirv
