#pragma once

#include <span>
#include <vector>

#include "record/level.h"
#include "record/step.h"
#include "spirv/module.h"

namespace shaderlog::spirv {

struct PlacedBlock {
  BasicBlock block;
  SourceLine source;  // Where it starts, if it does anything but branch.
};

// The blocks of these functions, in the module's order.
std::vector<PlacedBlock> BlocksOf(const Module& module,
                                  std::span<const std::span<const Instruction>> functions);

}  // namespace shaderlog::spirv
