#include "lib/spirv/probes/repetition.h"

#include <set>

#include "lib/spirv/control_flow.h"

namespace shaderlog::spirv {
namespace {

// Returns whether each block is in a loop, which reaches from its header up to its merge block.
std::vector<bool> BlocksInLoops(const std::vector<ControlFlow::Block>& blocks) {
  std::vector<bool> is_in_loop(blocks.size());
  for (size_t header = 0; header < blocks.size(); ++header) {
    if (!blocks[header].continue_target) continue;
    for (std::vector<size_t> open{header}; !open.empty();) {
      const size_t block = open.back();
      open.pop_back();
      if (is_in_loop[block] || block == blocks[header].merge) continue;
      is_in_loop[block] = true;
      open.insert(open.end(), blocks[block].successors.begin(), blocks[block].successors.end());
    }
  }
  return is_in_loop;
}

}  // namespace

Repetition::Repetition(const Editor& editor)
    : start_(editor.module().words().data()), repeats_(editor.module().words().size()) {
  const Module& module = editor.module();
  std::set<Id> called;
  std::vector<Id> open;  // Functions that repeat as a whole.
  const auto mark = [&](Instruction instruction) {
    if (MayRepeat(instruction)) return;
    repeats_[instruction.words().data() - start_] = true;
    if (instruction.op() == spv::OpFunctionCall) open.push_back(instruction[2]);
  };
  for (const std::span<const Instruction> function : editor.functions()) {
    const ControlFlow flow(module, function);
    const std::vector<bool> is_in_loop = BlocksInLoops(flow.blocks());
    for (size_t i = 0; i < function.size() && !is_in_loop.empty(); ++i) {
      if (is_in_loop[flow.BlockOf(i)]) mark(function[i]);
      if (function[i].op() == spv::OpFunctionCall && !called.insert(function[i][2]).second)
        open.push_back(function[i][2]);
      for (const Id callback : CallbacksOf(module, function[i])) open.push_back(callback);
    }
  }
  for (std::set<Id> marked; !open.empty();) {
    const Id function = open.back();
    open.pop_back();
    if (!marked.insert(function).second) continue;
    for (const Instruction instruction : module.Function(function)) mark(instruction);
  }
}

bool Repetition::MayRepeat(Instruction instruction) const {
  return repeats_[instruction.words().data() - start_];
}

}  // namespace shaderlog::spirv
