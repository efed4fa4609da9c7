#include "lib/spirv/control_flow.h"

#include <algorithm>
#include <unordered_map>

#include "lib/base/error.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kNoBlock = ~size_t{0};

// Debug instructions may trail a block's terminator.
bool IsAnnotation(spv::Op op) { return op == spv::OpLine || op == spv::OpNoLine || op == spv::OpExtInst; }

std::vector<Id> TargetsOf(const Module& module, Instruction terminator) {
  if (terminator.op() == spv::OpBranch) return {terminator[0]};
  if (terminator.op() == spv::OpBranchConditional) return {terminator[1], terminator[2]};
  if (terminator.op() != spv::OpSwitch) return {};
  std::vector<Id> targets{terminator[1]};
  const size_t literal_words = module.TypeOf(terminator[0])[1] == 64 ? 2 : 1;
  for (size_t at = 2 + literal_words; at < terminator.operand_count(); at += literal_words + 1)
    targets.push_back(terminator[at]);
  return targets;
}

}  // namespace

ControlFlow::ControlFlow(const Module& module, std::span<const Instruction> function) {
  FindBlocks(function);
  FindEdges(module, function);
  if (!blocks_.empty()) FindDominators();
}

void ControlFlow::FindBlocks(std::span<const Instruction> function) {
  std::optional<size_t> merge_instruction;
  for (size_t at = 0; at < function.size(); ++at) {
    const spv::Op op = function[at].op();
    if (op == spv::OpLabel) {
      blocks_.push_back({.label = at, .body = at + 1});
      merge_instruction.reset();
    } else if (blocks_.empty() || IsAnnotation(op) || op == spv::OpFunctionEnd) {
      continue;
    } else if (op == spv::OpPhi || IsVariable(op)) {
      blocks_.back().body = at + 1;
    } else if (op == spv::OpSelectionMerge || op == spv::OpLoopMerge) {
      merge_instruction = at;
    } else {
      blocks_.back().terminator = at;
      blocks_.back().tail = merge_instruction.value_or(at);
    }
  }
  if (std::ranges::any_of(blocks_, [](const Block& block) { return block.tail < block.body; }))
    Fail("malformed SPIR-V: a block has no terminator");
}

void ControlFlow::FindEdges(const Module& module, std::span<const Instruction> function) {
  std::unordered_map<Id, size_t> numbers;
  for (size_t number = 0; number < blocks_.size(); ++number)
    numbers[function[blocks_[number].label][0]] = number;
  const auto number_of = [&](Id label) {
    const auto found = numbers.find(label);
    if (found == numbers.end()) Fail("malformed SPIR-V: %{} isn't a block of its function", label);
    return found->second;
  };
  for (Block& block : blocks_) {
    for (const Id target : TargetsOf(module, function[block.terminator]))
      block.successors.push_back(number_of(target));
    std::ranges::sort(block.successors);
    block.successors.erase(std::unique(block.successors.begin(), block.successors.end()),
                           block.successors.end());
    const Instruction tail = function[block.tail];
    if (block.tail != block.terminator) block.merge = number_of(tail[0]);
    if (tail.op() == spv::OpLoopMerge) block.continue_target = number_of(tail[1]);
  }
}

// Also marks the reachable blocks, and lists their predecessors.
std::vector<size_t> ControlFlow::Postorder() {
  struct Visit {
    size_t block = 0;
    size_t edges_taken = 0;
  };
  std::vector<size_t> order;
  std::vector<Visit> path(1);
  blocks_.front().is_reachable = true;
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.edges_taken == blocks_[visit.block].successors.size()) {
      order.push_back(visit.block);
      path.pop_back();
      continue;
    }
    const size_t next = blocks_[visit.block].successors[visit.edges_taken];
    ++visit.edges_taken;
    blocks_[next].predecessors.push_back(visit.block);
    if (blocks_[next].is_reachable) continue;
    blocks_[next].is_reachable = true;
    path.push_back({next});
  }
  return order;
}

// This is the iterative algorithm of Cooper, Harvey and Kennedy.
void ControlFlow::FindDominators() {
  std::vector<size_t> order = Postorder();
  ranks_.resize(blocks_.size());
  for (size_t rank = 0; rank < order.size(); ++rank) ranks_[order[rank]] = rank;
  order.pop_back();  // The first block, which is the root.
  std::ranges::reverse(order);
  dominators_.assign(blocks_.size(), kNoBlock);
  dominators_.front() = 0;
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const size_t block : order) {
      size_t dominator = kNoBlock;
      for (const size_t predecessor : blocks_[block].predecessors) {
        if (dominators_[predecessor] == kNoBlock) continue;
        dominator = dominator == kNoBlock ? predecessor : CommonDominator(dominator, predecessor);
      }
      has_changed |= dominator != dominators_[block];
      dominators_[block] = dominator;
    }
  }
}

size_t ControlFlow::BlockOf(size_t instruction) const {
  const auto after = std::ranges::upper_bound(blocks_, instruction, {}, &Block::label);
  return after == blocks_.begin() ? 0 : static_cast<size_t>(after - blocks_.begin()) - 1;
}

size_t ControlFlow::CommonDominator(size_t first, size_t second) const {
  while (first != second) {
    size_t& deeper = ranks_[first] < ranks_[second] ? first : second;
    deeper = dominators_[deeper];
  }
  return first;
}

bool ControlFlow::AlwaysPrecedes(size_t instruction, size_t before) const {
  const size_t earlier = BlockOf(instruction);
  const size_t later = BlockOf(before);
  if (earlier == later) return instruction < before;
  return blocks_[earlier].is_reachable && blocks_[later].is_reachable &&
         CommonDominator(earlier, later) == earlier;
}

}  // namespace shaderlog::spirv
