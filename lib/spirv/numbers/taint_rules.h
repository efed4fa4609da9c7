// The checks that blame an instruction for a bad result, but only once that result matters.
#pragma once

#include <vector>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/numbers/taint.h"
#include "lib/spirv/pass.h"
#include "lib/spirv/probes/operations.h"

namespace shaderlog::spirv::numbers {

// Says which results may be bad, and how arithmetic passes that on. FollowTaints does the rest.
class TaintRules {
 public:
  // What confirms a finding.
  enum class Sink : uint8_t {
    kAnyEffect,  // Its taint leaves the invocation, decides a branch, or is part of an index or an address.
    kAddress,    // Only the last.
    // It is written outside the invocation, says where, or decides a branch. On its way, it passes through
    // the addresses of loads, and from one invocation to another.
    kWrite,
  };

  TaintRules(const Module& module, Check check, Sink sink, TaintBuilder::Join join)
      : module_(module), check_(check), sink_(sink), join_(join) {}
  virtual ~TaintRules() = default;

  Check check() const { return check_; }
  Sink sink() const { return sink_; }
  TaintBuilder::Join join() const { return join_; }

  virtual bool MayFault(Instruction instruction) const = 0;
  // Whether an input of a computation can ever taint its result.
  virtual bool Passes(Instruction /*computation*/, size_t /*input*/) const { return true; }
  // Emits the taint of a computation's result, which has `size` words, from those of its inputs. By default
  // they all taint it, unless a clean one hides another, as a 0 does in a product.
  virtual Taint EmitResultTaint(TaintBuilder& code, Instruction computation, std::vector<Taint> inputs,
                                size_t size) const;
  // Emits the taint of a value, from one that it has shared with others. The value itself may rule that out.
  virtual Taint EmitOwnTaint(TaintBuilder& /*code*/, Id /*value*/, Taint shared) const { return shared; }

 protected:
  const Module& module() const { return module_; }
  // Whether a factor or a weight of 0.0 hides a bad float.
  virtual bool ZeroHidesFloats() const { return true; }

 private:
  const Module& module_;
  Check check_;
  Sink sink_;
  TaintBuilder::Join join_;
};

// Makes the taints of a check, and reports those that reach a sink.
class TaintReporter {
 public:
  virtual ~TaintReporter() = default;

  // Emits the tests that follow an instruction which MayFault, and returns its result's taint. `inherited` is
  // what the result has from its operands. It is empty if the result can reach no sink.
  virtual Taint EmitTests(TaintBuilder& code, Instruction instruction, const SourceLines& lines,
                          const Taint& inherited) = 0;
  virtual void Confirm(Builder& code, Id word) = 0;
  // The same, for a word that decides a branch.
  virtual void ConfirmAtBranch(Builder& code, Id word) { Confirm(code, word); }
};

// Adds the taints to the editor's entry point.
void FollowTaints(Editor& editor, Logger& logger, const TaintRules& rules, TaintReporter& reporter);

}  // namespace shaderlog::spirv::numbers
