// The checks that blame an instruction for a bad result, but only once that result matters.
#pragma once

#include <string>
#include <vector>

#include "lib/spirv/numbers/taint.h"
#include "lib/spirv/probes/findings.h"

namespace shaderlog::spirv::numbers {

// One way in which an instruction's result can be bad.
struct Fault {
  // `what` follows the name of the operation, as in "OpUDiv divided by zero".
  Fault(Builder& code, const Names& names, Instruction instruction, std::string_view what);

  std::string headline;
  Message message;            // It starts with the headline, and the rules add the operands.
  std::vector<Id> are_found;  // A boolean for each scalar of the result.
};

// Says which results are bad, and how arithmetic passes that on. FollowTaints does the rest.
class TaintRules {
 public:
  // What confirms a finding.
  enum class Sink : bool {
    kAnyEffect,  // Its taint leaves the invocation, decides a branch, or is part of an index or an address.
    kAddress,    // Only the last.
  };

  TaintRules(const Module& module, Check check, Sink sink, Findings::Unconfirmed unconfirmed)
      : module_(module), names_(module), check_(check), sink_(sink), unconfirmed_(unconfirmed) {}
  virtual ~TaintRules() = default;

  Check check() const { return check_; }
  Sink sink() const { return sink_; }
  Findings::Unconfirmed unconfirmed() const { return unconfirmed_; }

  virtual bool MayFault(Instruction instruction) const = 0;
  // The code goes after an instruction that MayFault.
  virtual std::vector<Fault> EmitFaults(Builder& code, Instruction instruction) const = 0;

  // Whether an input of a computation can ever taint its result.
  virtual bool Passes(Instruction /*computation*/, size_t /*input*/) const { return true; }
  // Emits the taint of a computation's result, which has `size` words, from those of its inputs. By default
  // they all taint it, unless a clean one settles the result, as a 0 does for a product.
  virtual Taint EmitResultTaint(Builder& code, Instruction computation, std::vector<Taint> inputs,
                                size_t size) const;
  // Emits the taint of a value, from one that it has shared with others. The value itself may rule that out.
  virtual Taint EmitOwnTaint(Builder& /*code*/, Id /*value*/, Taint shared) const { return shared; }

 protected:
  const Module& module() const { return module_; }
  const Names& names() const { return names_; }

 private:
  const Module& module_;
  Names names_;
  Check check_;
  Sink sink_;
  Findings::Unconfirmed unconfirmed_;
};

// Whether an instruction only computes its result from its inputs, as arithmetic and conversions do.
bool IsComputation(const Module& module, Instruction instruction);
std::span<const Id> InputsOf(Instruction computation);
// Returns the number of a GLSL.std.450 instruction. Any other gets 0, which is GLSLstd450Bad.
uint32_t GlslInstructionOf(const Module& module, Instruction instruction);
// Returns the instruction that made a value, before any bit casts.
Instruction ProducerOf(const Module& module, Id value);

// Adds a check to the editor's entry point.
void FollowTaints(Editor& editor, Logger& logger, const TaintRules& rules);

}  // namespace shaderlog::spirv::numbers
