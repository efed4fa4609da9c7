#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "lib/record/definitions.h"

namespace shaderlog::daemon {

using ComparedShaders = std::array<std::set<ShaderId>, 2>;
constexpr uint32_t kNotCompared = 0;

// Works out which sites of two runs are the same printf, although their ids, hashes, folders and lines may
// all differ. For each run it returns a number for each site, in order. Sites with equal numbers are the same
// printf.
//
// If `shaders` is given, the sites of each run's other shaders get kNotCompared. That keeps apart the
// versions of a shader that a run has reloaded.
std::array<std::vector<uint32_t>, 2> PairSites(const Definitions& a, const Definitions& b,
                                               const std::optional<ComparedShaders>& shaders = {});

}  // namespace shaderlog::daemon
