#pragma once

#include <unordered_set>
#include <vector>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/editor.h"

namespace shaderlog::spirv {

// Finds the values that may differ between the invocations of a subgroup or a workgroup, and the blocks that
// only some of them may run. Where it can't tell, or the module is malformed, the answer is yes.
class Divergence {
 public:
  explicit Divergence(const Editor& editor);

  bool MayVary(Id value) const { return !is_solved_ || varying_.contains(value); }
  bool MayDiverge(Id label) const { return !is_solved_ || divergent_.contains(label); }

 private:
  struct Function {
    std::span<const Instruction> body;
    ControlFlow flow;
  };

  void VisitBlock(const Function& function, size_t block);
  void Visit(Instruction instruction, Id label);
  bool Varies(Instruction instruction, Id label) const;
  bool HoldsUniformData(Id pointer) const;
  void Diverge(const Function& function, size_t block, std::optional<size_t> merge);

  const Module& module_;
  bool is_solved_ = false;
  bool callees_discard_ = false;
  std::unordered_set<Id> varying_;    // Values, and the variables whose contents vary.
  std::unordered_set<Id> divergent_;  // Labels, and the functions that are called in such blocks.
  std::unordered_set<Id> joins_;      // The labels where invocations may meet again.
  std::unordered_set<Id> forks_;      // The labels of the blocks that Diverge has been called for.
};

}  // namespace shaderlog::spirv
