#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lib/record/step.h"

namespace shaderlog::cli {

struct FlowGraph {
  std::string title;
  std::vector<BasicBlock> blocks;  // A function's are together.
  bool has_counts = false;
  // How often a block was entered from another, by their labels in that order. The other is 0 for a call.
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> entries;
};

// One Graphviz digraph, with a cluster for each function.
std::string AsDot(std::span<const FlowGraph> graphs);

}  // namespace shaderlog::cli
