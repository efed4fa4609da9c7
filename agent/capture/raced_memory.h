#pragma once

#include <span>

#include "lib/record/definitions.h"

namespace shaderlog::agent {

// What the check for races follows in one shader.
struct RacedMemory {
  // Adds the events among `sites` to what is `known`, which may be null.
  RacedMemory(const RacedMemory* /*known*/, std::span<const Site> /*sites*/) {}
};

}  // namespace shaderlog::agent
