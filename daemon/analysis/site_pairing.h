// Tells which sites of two runs are the same printf, although ids, hashes, folders and lines may all differ.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lib/record/definitions.h"

namespace shaderlog::daemon {

// For each run, a number for each of its sites in order. Sites with equal numbers are the same printf.
std::array<std::vector<uint32_t>, 2> PairSites(const Definitions& a, const Definitions& b);

}  // namespace shaderlog::daemon
