#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "lib/spirv/numbers/taint_rules.h"

namespace shaderlog::spirv::numbers {

// Finds the values and variables that lie on some path from a fault to a sink. Only those need a taint, so
// most of a shader gets no code for it. A function's id stands for the value that it returns.
class TaintGraph {
 public:
  TaintGraph(const Editor& editor, const TaintRules& rules);

  bool NeedsTaint(Id id) const { return after_faults_.contains(id) && before_sinks_.contains(id); }
  // Returns the variable or parameter that a pointer leads into, if taints are followed there. Otherwise,
  // or if `pointer` is none, returns 0.
  Id VariableOf(Id pointer) const;
  // The outputs that may be overwritten, and so count only as the invocation ends.
  const std::vector<Id>& outputs() const { return outputs_; }
  std::span<const Id> ParametersOf(Id function) const;
  // These return the pointer whose own taint goes to a load's result, and the value whose taint an
  // instruction fetches from other invocations. They return 0 if there is none, or if the check has a sink
  // there instead.
  Id AddressPassedBy(Instruction load) const;
  Id ExchangedBy(Instruction instruction) const;

  // The values that an instruction of `function` uses in a way that confirms a finding.
  struct Sinks {
    std::vector<Id> certain;
    // The words of an instruction whose grammar we don't know, which may also be literals.
    std::vector<Id> possible;
    std::optional<Id> selector;  // Of a branch.
  };
  Sinks SinksOf(Instruction instruction, Id function) const;

 private:
  using Edges = std::unordered_map<Id, std::vector<Id>>;

  static void Spread(const Edges& edges, std::unordered_set<Id>& reached);
  void Add(Instruction instruction, Id function);
  void AddCall(Instruction call);
  void Link(Id from, Id to);
  std::vector<Id> DataOf(Instruction instruction) const;
  std::vector<Id> AddressesOf(Instruction instruction) const;
  std::vector<Id> WrittenBy(Instruction instruction) const;
  bool IsFollowed(Instruction instruction) const;

  const Module& module_;
  const TaintRules& rules_;
  bool follows_outputs_;
  std::vector<Id> outputs_;
  std::unordered_map<Id, std::vector<Id>> parameters_;  // By function.
  Edges forward_, backward_;
  std::unordered_set<Id> after_faults_, before_sinks_, callbacks_;
};

}  // namespace shaderlog::spirv::numbers
