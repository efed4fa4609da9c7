#pragma once

#include <functional>
#include <vector>

#include "viewer-cli/client/client.h"

namespace shaderlog::cli {

// A run's shaders and sites, and how much of what a filter selects is down to each.
struct RunContents {
  Run run;
  Definitions definitions;
  Usage usage;
};

// Visits the runs that the filter selects, holding one at a time.
void ForEachRunContents(Client& client, std::vector<FilterTerm> filter,
                        const std::function<void(const RunContents&)>& visit);

}  // namespace shaderlog::cli
