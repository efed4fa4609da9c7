#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// The control-flow graph of one function, and its dominator tree. Blocks are numbered in the module's order,
// and instructions by their index in the function.
class ControlFlow {
 public:
  struct Block {
    size_t label = 0;
    // New code may go ahead of any instruction from `body` to `tail`.
    size_t body = 0;  // The first after the phis and variables.
    size_t tail = 0;  // The merge instruction, or else the terminator.
    size_t terminator = 0;
    std::vector<size_t> successors;
    std::vector<size_t> predecessors;  // Only those that are reachable.
    std::optional<size_t> merge, continue_target;
    bool is_reachable = false;
  };

  // Throws if a block has no terminator, or branches to no block.
  ControlFlow(const Module& module, std::span<const Instruction> function);

  const std::vector<Block>& blocks() const { return blocks_; }
  // The function must have a block. Its parameters count as part of the first.
  size_t BlockOf(size_t instruction) const;
  // Returns the last block that lies on every path to both. They must be reachable.
  size_t CommonDominator(size_t first, size_t second) const;
  // Whether the instruction has run on every path that arrives ahead of the instruction `before`.
  bool AlwaysPrecedes(size_t instruction, size_t before) const;

 private:
  void FindBlocks(std::span<const Instruction> function);
  void FindEdges(const Module& module, std::span<const Instruction> function);
  std::vector<size_t> Postorder();
  void FindDominators();

  std::vector<Block> blocks_;
  std::vector<size_t> ranks_;       // Each block's place in postorder.
  std::vector<size_t> dominators_;  // Each block's immediate dominator.
};

}  // namespace shaderlog::spirv
