#include "lib/spirv/probes/barrier_exits.h"

#include <algorithm>
#include <set>

#include "lib/base/error.h"
#include "lib/spirv/control_flow.h"

namespace shaderlog::spirv {
namespace {

// Knows which instructions wait at a workgroup barrier, by themselves or in a function that they call.
class BarrierWaits {
 public:
  explicit BarrierWaits(const Editor& editor) : module_(editor.module()) {
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (const std::span<const Instruction> function : editor.functions()) {
        if (AnyIn(function)) has_grown |= functions_.insert(function.front()[1]).second;
      }
    }
  }

  bool AnyIn(std::span<const Instruction> code) const {
    return std::ranges::any_of(code, [&](Instruction instruction) {
      return IsBarrier(module_, instruction, spv::ScopeWorkgroup) ||
             (instruction.op() == spv::OpFunctionCall && functions_.contains(instruction[2]));
    });
  }

 private:
  const Module& module_;
  std::set<Id> functions_;
};

// Returns, for each block, whether it has a barrier or leads to one.
std::vector<bool> BlocksAheadOfBarriers(const ControlFlow& flow, std::span<const Instruction> function,
                                        const BarrierWaits& waits) {
  const std::vector<ControlFlow::Block>& blocks = flow.blocks();
  std::vector<bool> is_ahead(blocks.size());
  std::vector<size_t> pending;
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (waits.AnyIn(function.subspan(blocks[i].label, blocks[i].terminator - blocks[i].label)))
      pending.push_back(i);
  }
  while (!pending.empty()) {
    const size_t block = pending.back();
    pending.pop_back();
    if (is_ahead[block]) continue;
    is_ahead[block] = true;
    pending.insert(pending.end(), blocks[block].predecessors.begin(), blocks[block].predecessors.end());
  }
  return is_ahead;
}

void AddBarrierExits(const Module& module, std::span<const Instruction> function, const BarrierWaits& waits,
                     std::map<const uint32_t*, Id>& exits) {
  const ControlFlow flow(module, function);
  const std::vector<ControlFlow::Block>& blocks = flow.blocks();
  const std::vector<bool> is_ahead = BlocksAheadOfBarriers(flow, function, waits);
  const auto add = [&](const ControlFlow::Block& block) {
    exits[function[block.tail].words().data()] = function[block.label][0];
  };
  std::set<size_t> merges;
  for (const ControlFlow::Block& block : blocks) {
    if (block.merge) merges.insert(*block.merge);
  }
  for (const ControlFlow::Block& block : blocks) {
    const spv::Op op = function[block.terminator].op();
    if ((op == spv::OpReturn || op == spv::OpReturnValue) && &block != &blocks.back()) add(block);
    if (std::ranges::none_of(block.successors, [&](size_t next) { return is_ahead[next]; })) continue;
    for (const size_t next : block.successors) {
      if (is_ahead[next]) continue;
      add(block);
      // This is a `break`, or what an optimizer has made of a return.
      if (!merges.contains(next) && function[blocks[next].tail].op() == spv::OpBranch) add(blocks[next]);
    }
  }
}

}  // namespace

bool IsBarrier(const Module& module, Instruction instruction, spv::Scope scope) {
  const spv::Op op = instruction.op();
  return (op == spv::OpControlBarrier || op == spv::OpControlBarrierWaitEXT) &&
         module.Constant(instruction[0]) == scope;
}

std::map<const uint32_t*, Id> FindBarrierExits(const Editor& editor) {
  const BarrierWaits waits(editor);
  std::map<const uint32_t*, Id> exits;
  for (const std::span<const Instruction> function : editor.functions()) {
    try {
      if (waits.AnyIn(function)) AddBarrierExits(editor.module(), function, waits, exits);
    } catch (const Error&) {
      continue;  // Its flow isn't understood, so its findings name no exit.
    }
  }
  return exits;
}

}  // namespace shaderlog::spirv
