#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lib/record/definitions.h"

namespace shaderlog::daemon {

// Works out which sites of two runs are the same printf, although their ids, hashes, folders and lines may
// all differ. For each run it returns a number for each site, in order. Sites with equal numbers are the same
// printf.
std::array<std::vector<uint32_t>, 2> PairSites(const Definitions& a, const Definitions& b);

}  // namespace shaderlog::daemon
