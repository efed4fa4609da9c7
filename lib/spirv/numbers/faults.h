// The checks of numbers. Each fault is a tentative finding (see Findings), and a taint is a set of their
// tags.
#pragma once

#include <string>
#include <vector>

#include "lib/spirv/numbers/taint_rules.h"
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

class FaultRules : public TaintRules {
 public:
  FaultRules(const Module& module, Check check, Sink sink, Findings::Unconfirmed unconfirmed)
      : TaintRules(module, check, sink, TaintBuilder::Join::kUnion),
        names_(module),
        unconfirmed_(unconfirmed) {}

  Findings::Unconfirmed unconfirmed() const { return unconfirmed_; }
  // The code goes after an instruction that MayFault.
  virtual std::vector<Fault> EmitFaults(Builder& code, Instruction instruction) const = 0;

 protected:
  const Names& names() const { return names_; }

 private:
  Names names_;
  Findings::Unconfirmed unconfirmed_;
};

// Adds a check to the editor's entry point.
void CheckFaults(Editor& editor, Logger& logger, const FaultRules& rules);

}  // namespace shaderlog::spirv::numbers
