#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lib/record/step.h"

namespace shaderlog::cli {

// The control-flow graph of one shader, with a trace's counts if there are any.
struct FlowGraph {
  std::string title;
  std::vector<BasicBlock> blocks;  // The blocks of each function are consecutive.
  bool has_counts = false;
  // How often each edge was taken, by {label entered, label left}. The second is 0 for a call.
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> entries;
};

// Returns one Graphviz digraph, with a cluster for each function.
std::string AsDot(std::span<const FlowGraph> graphs);

}  // namespace shaderlog::cli
