#pragma once

#include <array>
#include <optional>
#include <vector>

#include "lib/client/client.h"
#include "viewer-cli/render/diff_report.h"

namespace shaderlog::cli {

// Compares the traces of two runs by their variables. Returns nothing if that says no more than their records
// do:
// - Either has no trace, module or lines, or the filter tests single records.
// - It finds no difference, and the runs have the same modules, or their traces aren't whole or don't pair
// up.
std::optional<SourceComparison> CompareInSource(client::Client& client, std::array<RunId, 2> runs,
                                                std::vector<FilterTerm> filter, Tolerance tolerance);

}  // namespace shaderlog::cli
